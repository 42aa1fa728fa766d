import json
from pathlib import Path

import pytest

from bot.caller import Job
from bot.checks import whole_files
from bot.checks.by_name.derive import derive_check
from bot.cli.demo import play_audit
from bot.cli.terminal import Terminal
from bot.jobs.digests import DigestJobs
from bot.memory import editing
from bot.memory.records import Viewer
from bot.upkeep import tending
from bot.upkeep.audit import audits
from bot.upkeep.audit.missing import named_in
from bot.upkeep.audit.sources import Codebase, plain_folder
from bot.upkeep.digest import digests
from tests.harness.changes import added
from tests.harness.office import REPO, inside
from tests.repos.scratch import TOKEN, Scratch

pytestmark = pytest.mark.slow

UTC_RULE = "Use `datetime.now(UTC)` instead of `datetime.utcnow()`."
STAMP = "from datetime import datetime\nat = datetime.utcnow()\n"
MAIL = "def queue_letter(to):\n    pass\n"


async def enforce(office, **options):
    return await office.teach(UTC_RULE, repo=REPO, check=derive_check(UTC_RULE, "python"), **options)


async def audit(office, scratch):
    return await audits.audit(office.caller(), Codebase.of_clone(scratch.clone(), REPO))


def missing(report):
    return {each.memory.id: list(each.missing) for each in report.memories if each.missing}


async def reasons(office):
    return [item.reason for item in await digests.items(office.services, Viewer(), office.clock.now())]


async def test_the_command_lists_violations_and_shows_no_secret_or_private_memory(office, cli, tmp_path):
    files = {
        "a.py": STAMP,
        f"k/{TOKEN}.py": STAMP,
        "vendor/b.py": STAMP,
        "jobs/c.py": STAMP,
        "p.py": "print(1)\n",
    }
    Scratch(tmp_path / "code", files | {"big.py": STAMP + "#" * 2**20})
    await enforce(office)
    await enforce(office, by=inside("G1"))
    await office.teach("Jobs may.", "exception", repo=REPO, paths=["jobs/**"], rule="M1")
    await office.teach("Log, please.", rule="python-print")
    result = await cli("audit", "code", "--repo", REPO, "--json")
    own, built_in = result.lines
    assert (own["id"], own["missing"], len(own["violations"])) == ("M1", [], 2)
    assert own["violations"][0] == {"path": "a.py", "line": 2}
    assert built_in["violations"] == [{"path": "p.py", "line": 1}]
    assert TOKEN not in result.out
    assert "big.py" in result.err
    assert (await cli("audit", "nowhere")).status == (await cli("audit")).status == 2


async def test_a_rerun_reads_only_changed_files_and_the_digest_shows_growth_until_kept(office, tmp_path):
    scratch = Scratch(tmp_path / "code", {"a.py": STAMP, "b.py": STAMP, "c.py": "x = 1\n"})
    await enforce(office)
    assert (await audit(office, scratch)).files_read == 3
    assert (await audit(office, scratch)).files_read == 0
    assert await reasons(office) == []
    office.clock.advance(days=7)
    scratch.write({"a.py": None, "c.py": STAMP * 5})
    report = await audit(office, scratch)
    assert (report.files_read, report.memories[0].violation_words) == (
        1,
        "6 violations (2 when it was taught)",
    )
    assert await reasons(office) == ["M1 had 2 violations when it was taught, and has 6 in acme/pay."]
    await office.change(editing.keep, "M1")
    assert await reasons(office) == []


async def test_history_tells_what_left_from_what_was_never_the_repositorys_own(office, tmp_path):
    used = "from tenacity import stop_after_attempt\nstop_after_attempt(3)\ndef send_now(): pass\n"
    scratch = Scratch(tmp_path / "code", {"mail.py": MAIL, "old.py": used, "legacy/job.py": "x = 1\n"})
    guide = "- Send mail through `queue_letter()`.\n"
    scratch.commit({"mail.py": "x = 1\n", "old.py": None, "legacy/job.py": None, "AGENTS.md": guide})
    for text in (
        "Send mail through `queue_letter()`.",
        "Limit retries by `stop_after_attempt`, and log with `structlog.get_logger()`.",
        "Never call `send_now()`.",
        "Do not add files to legacy/ and/or `made_up/path.py`.",
    ):
        await office.teach(text, repo=REPO)
    await office.teach("These are frozen.", repo=REPO, paths=["legacy/**"])
    for _ in range(2):
        assert missing(await audit(office, scratch)) == {
            "M1": ["queue_letter"],
            "M4": ["legacy/"],
            "M5": ["legacy/**"],
        }
    assert "M1 names `queue_letter`, which is no longer in acme/pay." in await reasons(office)
    scratch.write({"letters.py": MAIL})
    assert "M1" not in missing(await audit(office, scratch))


async def test_with_no_history_an_earlier_audit_or_else_the_shape_of_a_name_decides(office, tmp_path):
    folder = tmp_path / "plain"
    folder.mkdir()
    (folder / "a.ts").write_text("import { fetch_all } from 'lib';\nexport function sendLetter() {}\n")
    for text in (
        "Use `sendLetter`.",
        "Use `fetch_all`.",
        "Use `queue_letter`.",
        "Use `lru_cache` or `useMemo`.",
    ):
        await office.teach(text, repo=REPO)
    for expected in ({"M3": ["queue_letter"]}, {"M1": ["sendLetter"], "M3": ["queue_letter"]}):
        with plain_folder(folder, REPO) as code:
            assert missing(await audits.audit(office.caller(), code)) == expected
        (folder / "a.ts").write_text("\n")


async def test_an_audit_and_its_digest_keep_no_word_of_a_forgotten_memory(office, env, tmp_path):
    scratch = Scratch(tmp_path / "code", {"mail.py": MAIL})
    scratch.commit({"mail.py": ""})
    await office.teach("Send mail through `queue_letter()`.", repo=REPO)
    await audit(office, scratch)
    services = office.services
    await digests.prepare(services, "d", Viewer(), digests.Additions(), only_private=False, scheduled=True)
    assert "`queue_letter`" in (await digests.posted(services, "d", Viewer())).items[0].reason
    await tending.act(office.caller(), "forget", "M1")
    assert not any(
        b"queue_letter" in file.read_bytes() for file in Path(env["PRECEDENT_HOME"]).glob("ledger*")
    )


async def test_a_watched_repository_is_audited_before_the_scheduled_digest(forge, office, cli):
    await enforce(office)
    forge.set_files(REPO, {"a.py": ""})
    await cli("watch", "add", REPO)
    for number, files in enumerate(({"a.py": "x = 1\n"}, {"a.py": STAMP * 3})):
        forge.set_files(REPO, files)
        await DigestJobs(office.services, None).run(Job(f"digest:{number}", "digest", "digest"))
    assert await reasons(office) == ["M1 had 0 violations when it was taught, and has 3 in acme/pay."]


async def test_a_guidelines_example_that_left_is_audited_but_kept_out_of_the_digest(office, cli, tmp_path):
    guide = "- Always keep helpers short (e.g., `queue_letter()`).\n"
    Scratch(tmp_path / "code", {"mail.py": MAIL}).commit({"mail.py": "", "AGENTS.md": guide})
    await cli("memory", "import", "code/AGENTS.md", "--repo", REPO, "--yes")
    assert (await cli("audit", "code", "--repo", REPO, "--json")).one["missing"] == ["queue_letter"]
    assert (await cli("digest", "--json")).lines == []


async def test_several_processes_find_what_one_does(office, tmp_path, monkeypatch):
    monkeypatch.setattr(whole_files, "_WORTH_PROCESSES", 1)
    await enforce(office)
    report = await audit(office, Scratch(tmp_path / "code", {f"m{n}.py": STAMP for n in range(60)}))
    assert len(report.memories[0].violations) == 60


async def test_the_demo_shows_both_kinds_of_evidence(office, tmp_path, capsys):
    await play_audit(Terminal(False), office.caller(), tmp_path / "shop")
    shown = capsys.readouterr().out
    assert "4 violations (1 when it was taught)" in shown
    assert "No longer in acme/shop: queue_letter" in shown


async def test_a_plain_rule_is_offered_as_a_check_in_the_language_of_the_clone(cli, tmp_path, monkeypatch):
    scratch = Scratch(
        tmp_path / "code", {"a.rb": "x = 1\n", "b.rb": "", "c.go": "package c\nfunc f() { sendNow(1) }\n"}
    )
    taught = await cli("teach", "Never call `sendNow()`.", "--repo", REPO)
    assert "precedent memory check M1" in taught.out
    assert "--language" in (await cli("memory", "check", "M1", "--yes")).err
    monkeypatch.chdir(scratch.folder)
    preview = await cli("memory", "check", "M1")
    assert "c.go:2: func f() { sendNow(1) }" in preview.out
    assert "Nothing was saved" in preview.err
    assert (await cli("memory", "check", "M1", "--yes", "--json")).one["check"]["language"] == "go"
    scratch.write({"d.go": "package c\nfunc g() { sendNow(2) }\n"})
    assert "2 violations (1 when it was taught)" in (await cli("audit", "--repo", REPO)).out
    assert "check" not in (await cli("teach", "Keep functions small.")).out
    assert (await cli("memory", "check", "M2", "--yes")).status == 2


async def test_a_person_can_say_which_name_a_rule_bans(cli):
    await cli("teach", "Time.now ignores the zone. Time.current is what we want.", "--language", "ruby")
    asked = await cli("memory", "check", "M1", "--yes")
    assert asked.status == 2 and "precedent memory check M1 --ban Time.now" in asked.err
    assert "not a name" in (await cli("memory", "check", "M1", "--ban", "a + b", "--yes")).err
    assert (await cli("memory", "check", "M1", "f()", "--ban", "Time.now")).status == 2
    saved = (await cli("memory", "check", "M1", "--ban", "Time.now", "--yes", "--json")).one
    assert saved["text"].startswith("Time.now ignores")
    review = await cli("review", "-", "--json", stdin=added("a.rb", "a = Time.current", "b = Time.now"))
    assert [(each["line"], each["memory_ids"]) for each in review.one["findings"]] == [(2, ["M1"])]


async def test_a_check_that_was_made_from_a_rules_words_follows_them(cli):
    async def reworded(text):
        check = (await cli("memory", "edit", "M1", text, "--json")).one["check"]
        return check and check["pattern"]

    await cli("teach", "Do not import `httpx`; use `requests`.", "--language", "python")
    await cli("memory", "check", "M1", "--yes")
    assert await reworded("Do not import `requests`; use `httpx`.") == "import requests"
    assert await reworded("Steer clear of `requests`.") == "import requests"
    assert await reworded("Any HTTP client will do.") is None


async def test_a_models_draft_is_verified_and_gets_one_more_try(model, cli):
    examples = {"unless": None, "violating": ["if a == None: pass"], "compliant": ["if a is None: pass"]}
    patterns = iter(["$A is None", "$A == None", "$A is None", "$A is None", None])
    model.reply = lambda _: examples | {"pattern": next(patterns)}
    await cli("teach", "Compare with None by identity.", "--language", "python")
    assert (await cli("memory", "check", "M1", "--yes", "--json")).one["check"]["pattern"] == "$A == None"
    assert "does not match the violating example" in json.dumps(model.answered[1])
    for _ in range(2):
        assert (await cli("memory", "check", "M1", "--yes")).status == 2
    await cli("teach", "Write clean code.", "--language", "python")
    model.reply = lambda _: {
        "pattern": "hack($$$)",
        "unless": None,
        "violating": ["hack(1)"],
        "compliant": ["f()"],
    }
    assert "nothing that the rule names" in (await cli("memory", "check", "M2", "--yes")).err


@pytest.mark.parametrize(
    ("rule", "names"),
    [
        ("Never query without `with_tenant()`.", ["with_tenant"]),
        ("Don't use `old_send` or `raw_send`; use `queue_letter`.", ["queue_letter"]),
        ("Do not create a `setup.py`.", []),
        ("Call `requests.get` as https://example.com/a/b.py shows.", []),
    ],
)
def test_a_rule_relies_only_on_what_it_neither_bans_nor_takes_from_a_library(rule, names):
    assert [each.text for each in named_in(rule)] == names
