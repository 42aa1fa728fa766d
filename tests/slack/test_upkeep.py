import json

from tests.harness.changes import RULES, printing


async def stock(cli):
    rows = [
        {"text": text, "repo": "acme/pay" if n % 2 else None, "created_at": f"2020-01-{n + 1:02}T00:00:00Z"}
        for n, text in enumerate(RULES)
    ]
    assert (await cli("memory", "import", "-", stdin="\n".join(map(json.dumps, rows)))).status == 0


async def test_home_explains_itself_then_browses_and_corrects_memory(slack, bot, cli):
    await slack.open_home()
    await slack.home(text="Nothing here yet")
    await stock(cli)
    await slack.command("/review " + printing())
    parent = await slack.message("6 repository memories did not apply")
    await slack.choose(parent, "pick_repo", "acme/pay")
    await slack.message("of 12 in scope", thread=parent)

    await slack.open_home()
    home = await slack.home(text="12 conventions")
    assert all(
        part in home.text
        for part in ("risk 10 (heuristic)", "Memory search: working", "R1 Pasted diff", "1–10 of 12")
    )
    await slack.click(home, "Next")
    await slack.choose(await slack.home(text="11–12 of 12"), "home_search", "money")
    home = await slack.until(lambda: "Timestamps" not in slack.homes["U1"].text and slack.homes["U1"])

    await slack.click(home, "Open")
    sheet = await slack.modal(text="Recalled")
    await slack.click(sheet, "Edit")
    form = await slack.modal(text="Edit M1")
    await cli("memory", "edit", "M1", "Store money as decimals.")
    await slack.submit(form, {"text": "Store money in pence."})
    clash = await slack.message("Someone changed M1 while you were editing", channel="D1")
    assert "Store money in pence." in clash.text

    await slack.click(sheet, "Edit")
    await slack.submit(await slack.modal(text="Edit M1"), {"text": "Store money in pence."})
    await slack.until(lambda: "Before: Store money as decimals.\nAfter: Store money in pence." in sheet.text)
    await slack.click(sheet, "Scope")
    await slack.submit(await slack.modal(text="Scope of M1"), {"paths": "billing/**"})
    await slack.click(sheet, "Pin")
    await slack.click(sheet, "Disable")
    await slack.home(text="billing/** · ")
    await slack.home(text="pinned · disabled")
    await slack.click(sheet, "Forget")
    await slack.home(text="No memory matches")

    await slack.mention("list all the rules you know")
    listing = await slack.message("11 memories stored")
    await slack.click(listing, "Next", user="U2")
    await slack.until(lambda: "9–11 of 11" in listing.text)


async def test_the_digest_is_answered_in_place(slack, bot, cli):
    await slack.command("/review digest")
    await slack.message("No memory needs a look")
    await stock(cli)
    await slack.command("/review digest")
    digest = await slack.message("10 memories to look at")
    await slack.message("M10: ", thread=digest)
    await slack.click(digest, "Keep", user="U2")
    await slack.until(lambda: "Kept by grace" in digest.text)
    await slack.click(digest, "Snooze")
    await slack.until(lambda: "Snoozed for 30 days by ada" in digest.text)
    await slack.click(digest, "Edit")
    await slack.submit(await slack.modal(), {"text": "Every HTTP call has a 5 s timeout."})
    await slack.until(lambda: "M3: Every HTTP call has a 5 s timeout.\nEdited by ada" in digest.text)
    assert [item["id"] for item in (await cli("digest", "--json")).lines][:2] == ["M4", "M5"]


async def test_guidelines_are_previewed_before_they_are_saved(slack, bot, cli):
    await slack.command("/review config repo acme/pay")
    await slack.message("Saved. Repository: acme/pay")
    files = {"AGENTS.md": b"# Rules\n\n- Never log card numbers.\n- Use UTC for every timestamp.\n"}
    await slack.mention(files=files)
    preview = await slack.message("AGENTS.md for acme/pay: 2 new memories. Nothing is saved yet.")
    assert "Add (AGENTS.md:3, acme/pay): Never log card numbers." in preview.text
    assert (await cli("memory", "list", "--json")).lines == []
    await slack.click(preview, "Save")
    await slack.message("ada imported AGENTS.md: 2 new memories")
    await slack.mention(files=files)
    await slack.message("changes nothing")
    await slack.mention(files={"rules.jsonl": b'{"text": "Fine."}\n{"txt": 1}\n'})
    await slack.message("Line 2:")
    assert len((await cli("memory", "list", "--json")).lines) == 2


async def test_everyday_phrases_do_what_they_say_and_drop_nothing(slack, forge, bot, cli):
    url = forge.set_pull("acme/pay", 1, before={}, after={"a.py": "print(1)\n"})
    asked = await slack.mention(
        f"help me review {url} and ```{printing('b.py')}```", files={"notes.md": b"- Use UTC.\n"}
    )
    for expected in ("a.py:1", "b.py:2", "Nothing is saved yet"):
        await slack.message(expected, thread=asked)
    for text, expected, options in (
        ("why did you flag this?", "This is what is stored about it", {"thread_ts": asked}),
        ("can you review it again?", "Since R2", {"thread_ts": asked}),
        (f"{url} https://example.invalid/pull/2 --voice strict", "is not a configured forge", {}),
        ("hi", "I review code", {}),
        ("teach me about money", "nothing stored", {}),
        ("is https://wiki.example.invalid/pizza right?", "nothing stored", {}),
        ("what about this?", "nothing stored", {"files": {"shot.png": b"\x89PNG"}}),
        ("teach Run black --check before pushing", "M1: Run black --check before pushing", {}),
        ("remember that tests never sleep", "M2: tests never sleep", {}),
        ("mute naming findings please", "mute · reviews with no repository", {}),
        ("forget M2", "Forget M2?", {}),
        ("config digest here", "cannot go to a direct message", {"channel": "D1"}),
        ("config digest here", "ada chose this channel", {"channel": "C2"}),
    ):
        mark = slack.mark()
        await slack.mention(text, **options)
        await slack.message(expected, after=mark)
    assert len((await cli("memory", "list", "--json")).lines) == 3
