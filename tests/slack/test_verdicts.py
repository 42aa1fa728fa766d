from tests.harness.changes import added, claim, evaluating, filler, flagging, printing, saying


async def reviewed(slack, diff, place, **where):
    mark = slack.mark()
    await slack.command(f"/review --repo acme/pay {diff}", **where)
    return await slack.message(place, after=mark, button="Accept")


async def test_verdicts_are_kept_changed_undone_and_turn_into_mutes(slack, bot, cli):
    finding = await reviewed(slack, printing("scripts/seed.py"), "scripts/seed.py:2")
    await slack.click(finding, "Accept")
    await slack.message("Remembered as M1")
    await slack.click(finding, "Reject")
    await slack.submit(await slack.modal(), {"reason": "Too obvious", "note": "print() is fine in scripts."})
    await slack.message("Rejected by ada (too obvious). Remembered as M2: print() is fine in scripts.")
    assert "M1" not in finding.text
    exception = (await cli("memory", "list", "--json")).one
    assert (exception["type"], exception["repo"], exception["paths"]) == (
        "exception",
        "acme/pay",
        ["scripts/**"],
    )

    await slack.click(finding, "Undo", user="U2")
    await slack.message("Only the person who gave a verdict", to="U2")
    await slack.click(finding, "Undo")
    await slack.until(lambda: "Rejected" not in finding.text)
    assert (await cli("memory", "list", "--json")).lines == []

    for name in ("a", "b"):
        await slack.click(await reviewed(slack, printing(f"{name}.py"), f"{name}.py:2"), "Not relevant")
        await slack.message(f"logging finding at {name}.py:2")
    mute = await slack.message("Mute minor logging findings", button="Undo")

    await slack.command("/review --repo acme/pay " + printing("c.py") + evaluating())
    parent = await slack.message("1 finding muted")
    await slack.message("app/sums.py:2", thread=parent)
    assert not slack.messages("c.py:2")
    await slack.click(parent, "Show muted")
    hidden = await slack.message("Hidden by M5: Mute minor logging", ephemeral=True)
    await slack.click(hidden, "Disable mute")
    await slack.click(await slack.message("(now disabled)"), "Restore")
    await slack.message("c.py:2", thread=parent, button="Accept")
    assert "2 findings" in parent.text

    await slack.click(mute, "Undo", user="U2")
    await slack.message("M5 is gone")


async def test_teaching_keeps_a_persons_words_and_private_lessons_stay_private(slack, bot, cli):
    finding = await reviewed(slack, printing(), "app/users.py:2", channel="G1")
    await slack.click(finding, "Teach")
    form = await slack.modal()
    answer = await slack.submit(form, {"text": "Never print.", "language": "klingon"})
    assert "language" in answer["errors"]
    await slack.submit(
        form,
        {
            "text": "Log through structlog.",
            "rationale": "Output is lost.",
            "paths": "app/**",
            "language": "python",
        },
    )
    card = await slack.message("Remembered as M1: Log through structlog.", channel="G1")
    assert "acme/pay, app/**, python, only here" in card.text
    assert "From M1" in (await reviewed(slack, printing("app/a.py"), "app/a.py:2", channel="G1")).text

    assert "M1" not in (await reviewed(slack, printing("app/b.py"), "app/b.py:2")).text
    await slack.command("/review teach Log through structlog, always.", user="U2")
    assert "close to" not in (await slack.message("Remembered as M2")).text
    for words in ("ask what do we do about structlog?", "memory", "stats"):
        await slack.command(f"/review {words}", user="U2")
    assert "Reviews 1 " in (await slack.message("Reviews ", to="U2")).text
    await slack.open_home("U2")
    home = await slack.home("U2")
    elsewhere = [home, *slack.messages(channel="C1")]
    assert not any("M1" in surface.text or "R1 " in surface.text for surface in elsewhere)
    assert [memory["id"] for memory in (await cli("memory", "export")).lines] == ["M2"]
    assert len((await cli("memory", "export", "--include-private")).lines) == 2

    await slack.click(card, "Share with team", user="UADMIN")
    await slack.message("Only ada can share M1")
    await slack.click(card, "Share with team")
    await slack.until(lambda: "only here" not in card.text)
    assert "From M1" in (await reviewed(slack, printing("app/c.py"), "app/c.py:2")).text

    await slack.command("/review teach Always log through structlog.")
    twin = await slack.message("This is close to M2")
    assert twin.buttons[-3:] == ["Confirm M2 instead", "Replace M2", "Keep both"]
    await slack.click(twin, "Replace M2")
    await slack.message("Replaced the text of M2: Always log through structlog.")
    assert [memory["id"] for memory in (await cli("memory", "list", "--json")).lines] == ["M1", "M2"]


async def test_a_pull_request_is_followed_across_pushes_and_published_once(slack, model, forge, bot):
    model.reply = flagging("tmp", message="`tmp` says nothing, @here <!channel>.")
    files = {"a.py": "x = eval(y)\n", "b.py": "tmp = 1\n", "c.py": "print(1)\nprint(2)\n"}
    url = forge.set_pull("acme/pay", 7, before={}, after=files, title="<!channel> hello")
    await slack.command(f"/review {url}")
    parent = await slack.message("4 findings")
    prints = await slack.message("Also in 1 other place: c.py:2", thread=parent)
    assert len(slack.thread(parent)) == 3
    await slack.click(parent, "Post to PR")
    await slack.message("No accepted finding")
    await slack.click(await slack.message("a.py:1"), "Accept")
    await slack.click(await slack.message("b.py:1"), "Not relevant", user="U2")
    await slack.message("Remembered as M2")
    assert not forge.reviews

    as_seen = parent.snapshot()
    await slack.click(as_seen, "Post to PR")
    await slack.click(as_seen, "Post to PR", user="U2")
    await slack.message("Posted to the pull request", to="U2", ephemeral=True)
    [review] = forge.reviews
    assert [(comment["path"], comment["line"]) for comment in review["comments"]] == [("a.py", 1)]

    model.reply = flagging("tmp", message="Rename this variable.")
    files = {"b.py": "# moved\ntmp = 1\n", "c.py": "import os\nprint(1)\nprint(2)\n", "d.py": "exec(code)\n"}
    forge.set_pull("acme/pay", 7, before={}, after=files)
    as_seen = parent.snapshot()
    await slack.click(as_seen, "Review again")
    await slack.click(as_seen, "Review again")
    again = await slack.message("Since R1: 1 new, 2 still open, 1 fixed", thread=parent)
    assert "Dismissed: `b.py:2` by grace" in again.text
    await slack.message("d.py:1", thread=parent)
    await slack.message("Reviewed again as R2", thread=False)
    await slack.message("Fixed in", thread=parent)
    await slack.until(lambda: forge.sha("acme/pay", 7)[:7] in parent.text)
    assert "c.py:3" in prints.text
    assert len(slack.thread(parent)) == 5

    await slack.command(f"/review {url}")
    await slack.message("Since R2: 0 new, 3 still open", thread=parent)


async def test_a_long_review_shows_the_worst_five_names_what_it_missed_and_continues(slack, model, bot):
    words = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove"]
    claims = [
        claim("a.py", n + 1, f"{word} = 1", message=f"{word} " * 400, suggestion="<&>" * 900)
        for n, word in enumerate(words)
    ]
    model.reply = saying(*claims[:2])
    big = added("lib/big.py", *filler(3300))
    locks = "".join(added(f"p{n}/package-lock.json", "{}") for n in range(8))
    small = added(
        "a.py",
        *(f"{word} = 1" for word in words),
        "eval(x)",
        "exec(x)",
        "print(x)",
        "breakpoint()",
        "if x == None: pass",
    )
    await slack.mention(files={"big.diff": (small + big + locks).encode()})
    parent = await slack.message("partial: 1 of 10 files not fully read")
    assert "`lib/big.py`" in parent.text
    assert "token ceiling" in parent.text
    await slack.until(lambda: len(slack.messages(button="Accept")) == 5)

    await slack.click(parent, "Show 2 more")
    await slack.until(lambda: len(slack.messages(button="Accept")) == 7)
    await slack.click(parent, "Show files")
    await slack.message("p7/package-lock.json", ephemeral=True)
    await slack.click(parent, "Continue")
    await slack.until(lambda: "10 files, 2 read, 8 skipped" in parent.text)
    assert len(slack.messages(button="Accept")) == 7


async def test_a_convention_becomes_a_check_once_a_person_confirms_the_draft(slack, model, bot):
    model.reply = flagging(
        "now()", kind="bug", message="This is local time.", lesson="Ask for the time in UTC."
    )
    finding = await reviewed(slack, added("a.py", "at = datetime.now()"), "a.py:1")
    await slack.click(finding, "Accept")
    fixed = "at = datetime.now(UTC)"
    model.reply = lambda _: {"pattern": "datetime.now($$$)", "unless": None, "fixed_code": fixed}
    await slack.click(finding, "Make it a check")
    await slack.message("also matches the fixed code", button="Write my own")
    model.reply = lambda _: {"pattern": "datetime.now($$$)", "unless": "UTC", "fixed_code": fixed}
    await slack.click(finding, "Make it a check")
    await slack.click(await slack.message("would have fired 1 time in 1 stored review"), "Confirm check")
    await slack.message("M1 now has the check")

    model.reply = saying()
    enforced = await reviewed(slack, added("b.py", "seen = datetime.now()"), "b.py:1")
    assert "From M1" in enforced.text
    await slack.mention("why?", thread_ts=enforced)
    why = await slack.message("Recalled for `b.py`")
    assert "cited by* F2" in why.text
