"""`audit --read`, and its use in the digest."""

import json

import pytest

from tests.harness.changes import filler, prompt_of
from tests.harness.office import REPO
from tests.repos.scratch import TOKEN, Scratch
from tests.upkeep.test_digest_in_slack import stock
from tests.upkeep.test_trials import MONEY, breaking

pytestmark = pytest.mark.slow

LONG_AGO = "2020-01-01T00:00:00Z"


def ledger(broken, kept):
    bodies = ["float(price)"] * broken + ["int(price)"] * kept
    return {f"pay/m{n}.py": f"def total(price):\n    return {body}\n" for n, body in enumerate(bodies)}


@pytest.fixture
def reading(model):
    model.reply = breaking("float(")
    model.on(
        "rules",
        lambda request: {
            "rules": [
                {"id": r["id"], "cues": ["price", "float"]} for r in json.loads(prompt_of(request))["rules"]
            ]
        },
    )
    return model


async def test_the_likely_places_are_read_and_reported_as_a_sample(reading, cli, tmp_path):
    far = "\n".join([*filler(200), f'price = float(raw, "{TOKEN}")', *filler(200, "more"), ""])
    noise = {f"web/n{n}.py": f"colour = {n}\n" for n in range(60)}
    others = {"pay/far.py": far, "vendor/v.py": "float(price)\n", "AGENTS.md": f"{MONEY} float(price)\n"}
    Scratch(tmp_path / "code", ledger(2, 3) | noise | others)
    await cli("teach", MONEY)
    assert (await cli("audit", "code", "--json")).lines == []
    assert not reading.requests

    line = (await cli("audit", "code", "--read", "--json")).one
    sample = line["sample"]
    assert (line["violations"], sample["places"], sample["broken"]) == ([], 6, 3)
    assert sorted((each["path"], each["line"]) for each in sample["breaches"]) == [
        ("pay/far.py", 201), ("pay/m0.py", 2), ("pay/m1.py", 2),
    ]  # fmt: skip
    sent = json.dumps(reading.asked("findings"))
    assert not any(each in sent for each in (TOKEN, "colour", "vendor", "AGENTS", "value_100"))
    assert (await cli("stats", "--json")).one["spend"]["audit"]["tokens"] > 0
    said = (await cli("audit", "code", "--read")).out
    assert all(
        each in said for each in ("Broken in 3 of the 6 places that I read.", "not a count", "used 0 of")
    )
    assert b"float(price)" not in b"".join(
        file.read_bytes() for file in (tmp_path / "home").glob("ledger.db*")
    )


async def test_only_what_changed_is_read_again(reading, cli, tmp_path):
    code = Scratch(tmp_path / "code", ledger(2, 2))
    await cli("teach", MONEY)
    await cli("audit", "code", "--read")
    code.write({"pay/m0.py": "def total(price):\n    return round(price)\n"})
    assert (await cli("audit", "code", "--read", "--json")).one["sample"]["broken"] == 1
    assert [prompt_of(each).count("FILE ") for each in reading.asked("findings")] == [4, 1]

    await cli("teach", "The first is old.", "--type", "exception", "--path", "pay/m9.py")
    await cli("memory", "edit", "M1", "A price is never a float.")
    await cli("audit", "code", "--read", "--only", "M1")
    assert prompt_of(reading.asked("findings")[-1]).count("FILE ") == 4


async def test_a_rule_that_was_not_read_never_looks_kept(reading, cli, tmp_path):
    Scratch(tmp_path / "code", ledger(1, 1))
    await stock(cli, MONEY, "A title that changes a price starts with its ticket.")
    await cli("teach", "Images are pinned.", "--language", "dockerfile")
    reading.on("about_changes", {"about_changes": ["M2"]})
    reading.reply = lambda _: "I would rather not."
    failed = await cli("audit", "code", "--read")
    assert ("Kept" not in failed.out, "0 places for 0 of 3 rules" in failed.out) == (True, True)
    reading.reply = breaking("float(")
    samples = {each["id"]: each["sample"] for each in (await cli("audit", "code", "--read", "--json")).lines}
    assert [samples[key]["places"] for key in ("M1", "M2", "M3")] == [2, 0, 0]
    assert "about changes" in samples["M2"]["unread"]
    assert "no code in its scope" in samples["M3"]["unread"]


async def test_each_run_keeps_to_its_budget_and_reaches_further(reading, cli, tmp_path):
    Scratch(tmp_path / "code", ledger(3, 3))
    await stock(cli, *(f"Rule {word} is about a price." for word in ("one", "two", "three", "four", "five")))
    read, spent = [], 0
    for _ in range(3):
        result = await cli("audit", "code", "--read", "--tokens", "5000", "--json")
        read.append(sum(bool(each["sample"]["places"]) for each in result.lines))
        before, spent = spent, (await cli("stats", "--json")).one["spend"]["audit"]["tokens"]
        assert spent - before <= 5000
    assert read == [2, 4, 5]


async def test_reading_needs_a_model_and_says_so(cli, tmp_path):
    Scratch(tmp_path / "code", ledger(1, 0))
    result = await cli("audit", "code", "--read")
    assert (result.status, "GROQ_API_KEY" in result.err) == (2, True)
    assert "Add --read" in (await cli("audit", "code", "--only", "M1")).err


async def test_the_digest_reads_for_its_oldest_rules_and_only_a_person_decides(
    either_database, reading, forge, cli
):
    forge.set_files(REPO, ledger(9, 3) | {"web/a.py": "price = 1\n"})
    await cli("watch", "add", REPO)
    await stock(cli, MONEY, paths=["pay/"], created_at=LONG_AGO)
    await stock(cli, "Show a currency beside each amount.", paths=["web/"], created_at=LONG_AGO)
    await cli("teach", "A price has a comment.")
    items = {each["id"]: each for each in (await cli("digest", "--json")).lines}
    assert list(items) == ["M1", "M2"]
    assert items["M1"]["reason"].startswith(
        "Broken in 9 of the 12 places that I read in acme/pay, such as pay/"
    )
    assert "is it still the rule?" in items["M1"]["reason"]
    assert items["M2"]["reason"].startswith("Kept in the 1 place that I read")
    assert len(reading.asked("findings")) == 2
    assert (await cli("memory", "show", "M1", "--json")).one["version"] == 1
    await cli("memory", "keep", "M1", "M2")
    assert (await cli("digest", "--json")).lines == []


async def test_a_digest_is_still_made_when_the_model_is_down(reading, forge, cli):
    forge.set_files(REPO, ledger(9, 3))
    await cli("watch", "add", REPO)
    await stock(cli, MONEY, created_at=LONG_AGO)
    reading.fail_next(401, times=9)
    assert (await cli("digest", "--json")).one["reasons"] == ["stale"]


async def test_an_audit_in_slack_offers_to_read(reading, slack, forge, bot, cli):
    forge.set_files(REPO, ledger(1, 2))
    await cli("teach", MONEY)
    await slack.command(f"/review audit {REPO}")
    await slack.click(await slack.message("For 1 rule with no check"), "Have the model read for them")
    assert "`pay/m0.py:2`" in (await slack.message("Broken in 1 of the 3 places that I read")).text
    asked = await slack.mention(f"audit --read {REPO}")
    await slack.message("It used 0 of", thread=asked)
