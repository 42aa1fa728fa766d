"""Every rule that applies is checked, as widely and as gravely as people meant, and the review says so."""

import json
import re
import subprocess

import pytest

from bot.checks.types import Check
from bot.diffs.stored import load_diff
from bot.memory import editing, memories
from bot.memory.drafts import Draft
from bot.memory.exclusions import rescoped
from bot.memory.records import Scope
from bot.review import feedback
from bot.review.breaches import find_breaches
from bot.review.coverage import rule_coverage
from bot.review.report import memory_words
from bot.review.sources import read_paste
from bot.review.verdicts import Verdict
from tests.harness.changes import RULES, added, changed, claim, filler, flagging, prompt_of, saying
from tests.harness.office import REPO
from tests.harness.processes import files_holding

SIGNATURES = "No breaking changes to exported function signatures."
SLEEP = Check("python", "time.sleep($$$)")


def rules_in(request):
    listed = re.search(r"<team_memory>\n(.*)</team_memory>", prompt_of(request), re.S)[1]
    return dict(re.findall(r"(?m)^(M\d+)(.*)", listed))


async def store(office, count, **scope):
    texts = (
        f"{RULES[n % len(RULES)]} That was settled in meeting {n}, " + "and so on. " * 8 for n in range(count)
    )
    drafts = [Draft(text, scope=Scope(**scope)) for text in texts]
    await office.ledger.write(editing.insert, drafts, "ada", office.clock.now())


@pytest.fixture
def commit(tmp_path):
    def write_and_commit(files, message="Start"):
        for path, text in files.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(text)
        for words in (["init", "-b", "main"], ["add", *files], ["commit", "-m", message]):
            command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *words]
            subprocess.run(command, check=True, capture_output=True)

    return write_and_commit


# What is sent, and what the review says of it


async def test_a_tiny_change_is_read_against_every_rule_in_scope(model, office):
    await office.teach(SIGNATURES)
    await store(office, 20)
    await store(office, 4, paths=("web/**",))

    review = await office.review(changed("app.go", ["func Get(a int) {"], ["func Get(a, b int) {"]))

    assert list(rules_in(model.requests[0])) == [f"M{n}" for n in range(1, 22)]
    assert "all 21 rules in scope checked" in memory_words(review)
    reasons = [rule_coverage(review, memory).reason for memory in (await office.memories()).values()]
    assert reasons == [None] * 21 + ["out_of_scope"] * 4


async def test_a_rule_about_tests_goes_only_to_tests_when_rules_compete(model, opening):
    office = await opening(PRECEDENT_RULE_TOKENS="100")
    await office.teach("Tests never sleep" + ", and so on" * 20)
    await office.teach("Prices are integer cents" + ", and so on" * 20)
    for diff in (added("app/prices.py", "price = 1"), added("tests/test_wait.py", "sleep(1)")):
        await office.review(diff)
    assert [list(rules_in(request)) for request in model.requests] == [["M2"], ["M1"]]


async def test_past_the_budget_each_of_many_files_gets_its_best_rule_and_the_rest_are_counted(model, opening):
    office = await opening(PRECEDENT_RULE_TOKENS="1500")
    names = [f"legacy_{a}{b}" for a in "abcde" for b in "vwxyz"]
    for name in names:
        await office.teach(f"Never call {name}.")
    await store(office, 200)

    review = await office.review("".join(added(f"f{n}.py", f"{name}()") for n, name in enumerate(names)))

    sent = rules_in(model.requests[0])
    assert {f"M{n}" for n in range(1, 26)} < set(sent)
    assert sum(map(len, sent.values())) < 1500 * 4
    assert f"{len(sent)} of 225 rules in scope checked, chosen by relevance" in memory_words(review)
    left_out = next(memory for key, memory in (await office.memories()).items() if key not in sent)
    assert rule_coverage(review, left_out).reason == "over_budget"


async def test_the_free_plan_leaves_room_for_25_rules_in_every_request(model, opening):
    office = await opening(PRECEDENT_TOKENS_PER_MINUTE="8000")
    office.clock.auto = True
    await store(office, 100)
    await office.review(added("a.py", *filler(250)))
    assert len(model.requests) > 1
    assert min(len(rules_in(request)) for request in model.requests) >= 25


async def test_a_repeated_review_costs_nothing_until_a_rule_changes(model, office):
    await store(office, 5)
    diff = added("a.py", "x = 1")
    first, again = await office.review(diff), await office.review(diff)
    assert (len(model.requests), again.tokens, memory_words(again)) == (1, 0, memory_words(first))
    await office.teach(SIGNATURES)
    assert "all 6 rules" in memory_words(await office.review(diff))
    assert len(model.requests) == 2


async def test_with_no_model_only_rules_with_a_check_count_as_checked(office):
    await office.teach("Never sleep.", check=SLEEP)
    plain = await office.teach(SIGNATURES)
    review = await office.review(added("a.py", "x = 1"))
    assert "1 of 2 rules in scope checked: with no model, only rules with a check" in memory_words(review)
    assert rule_coverage(review, plain).reason == "no_model"


async def test_a_rule_never_looks_checked_when_the_model_failed(model, office):
    rule = await office.teach(SIGNATURES)
    model.fail_next(401)
    review = await office.review(added("a.py", "x = 1"))
    assert "0 of 1 rule in scope checked, since some code was not read" in memory_words(review)
    assert rule_coverage(review, rule).reason == "file_unread"


async def test_a_rule_is_not_cited_outside_its_scope(model, office):
    await office.teach("Never log.", paths=["api/**"])
    model.reply = flagging("log(", memory_ids=["M1"])
    review = await office.review(added("api/a.py", "log(x)") + added("cli/b.py", "log(x)"))
    assert rules_in(model.requests[0]) == {"M1": " (only api/**): Never log."}
    assert [finding.path for finding in review.findings] == ["api/a.py"]


# Rules about the whole change


@pytest.mark.parametrize(
    ("quote", "where"), [("fixed stuff", "the title"), ("No ticket yet.", "the description"), ("wip", None)]
)
async def test_a_finding_can_quote_the_title_or_the_description(model, forge, office, quote, where):
    await office.teach("A pull request's title and description name its ticket.")
    model.reply = saying(claim(None, None, quote, message="There is no ticket.", memory_ids=["M1"]))
    pull = {"before": {}, "after": {"a.py": "x = 1\n"}, "body": "Hello.\n\nNo ticket yet."}

    review = await office.review(forge.set_pull("acme/pay", 7, title="fixed stuff", **pull))

    assert [(f.where, f.path, f.quote) for f in review.findings] == [(where, None, quote)] * bool(where)


async def test_a_commit_message_that_breaks_a_rule_fails_the_job_in_every_format(model, cli, commit):
    commit({"a.py": "x = 1\n"})
    commit({"a.py": "x = 2\n"}, "wip wip")
    await cli("teach", "A commit's subject says what it does.", "--severity", "high")
    model.reply = saying(
        claim(None, None, "wip wip", message="This subject says nothing.", memory_ids=["M1"])
    )

    for format_ in ("text", "sarif", "rdjson", "gitlab", "github"):
        result = await cli("review", "HEAD~1..HEAD", "--fail-on", "high", "--format", format_)
        assert (result.status, "This subject says nothing" in result.out) == (1, True), format_
    assert len(model.requests) == 1


async def test_a_companion_change_is_shown_beside_code_in_another_request(model, opening):
    office = await opening(PRECEDENT_TOKENS_PER_MINUTE="8000")
    office.clock.auto = True
    await office.teach("Every new setting gets a row in the manual.")
    setting = added("app/settings.py", "retry_ceiling = 3", *filler(170, "one"))
    await office.review(setting + added("docs/options.md", *filler(170, "two"), "| RETRY_CEILING | 3 |"))

    [text] = [text for text in map(prompt_of, model.requests) if "+ retry_ceiling" in text]
    assert 'FILE "docs/options.md"' not in text
    assert "| added: | RETRY_CEILING | 3 |" in text
    assert "docs/options.md (added)" in text


async def test_code_is_read_again_when_its_companion_leaves_the_change(model, forge, office):
    await office.teach("Every new setting gets a row in the manual.")
    code = {"settings.py": "retries = 3\n"}
    for after in (code | {"manual.md": "retries\n"}, code):
        await office.review(forge.set_pull("acme/pay", 7, before={}, after=after))
    assert ["+ retries = 3" in prompt_of(request) for request in model.requests] == [True, True]


# Exceptions


async def test_an_objection_covers_its_code_and_the_model_gets_it_with_its_rule(model, opening):
    office = await opening(PRECEDENT_RULE_TOKENS="150")
    await office.teach("Never sleep in tests.", check=SLEEP)
    await store(office, 30)
    [finding] = (await office.review(added("tests/test_a.py", "time.sleep(5)"))).findings
    verdict = Verdict("reject", "other", "This one simulates a slow request.", reach="code")
    await feedback.decide(office.caller(), finding.id, verdict)

    review = await office.review(added("tests/test_a.py", "time.sleep(5)", "x = 1", "time.sleep(1)"))

    assert [finding.quote for finding in review.having("open")] == ["time.sleep(1)"]
    sent = rules_in(model.requests[-1])
    assert "M1" in sent
    assert re.search(r'exception to M1.*only the code "time.sleep\(5\)".*slow request', sent["M32"])


async def test_an_exception_to_a_models_finding_comes_with_that_finding_and_its_code(model, office):
    model.reply = flagging("retry", message="This retries without a limit.")
    [finding] = (await office.review(added("app/a.py", "while True: retry()"))).findings
    await office.reject(finding, note="that's intentional")

    await office.review(added("app/b.py", "x = 1"))

    entry = rules_in(model.requests[-1])["M1"]
    assert all(part in entry for part in ("that's intentional", "while True: retry()", "without a limit"))


async def test_an_exceptions_code_from_a_private_review_is_not_sent_elsewhere(model, office):
    model.reply = flagging("zanzibar")
    private = await office.review(added("app/a.py", "zanzibar()"), channel="D1", conversation="D1")
    await office.teach("That is fine.", "exception", finding=private.findings[0].number)
    await office.review(added("app/b.py", "x = 1"))
    assert rules_in(model.requests[-1]) == {"M1": " (exception): That is fine."}


@pytest.mark.parametrize(
    ("words", "left_out"),
    [
        ("Never call panic anywhere except internal/.", ["internal/a/b.go", "pkg/internal/c.go"]),
        ("No panics, except in `pkg/internal/` and cmd/*.go. They crash.", ["pkg/internal/c.go", "cmd/m.go"]),
        ("No panics. The only exception is m.go.", ["cmd/m.go"]),
        ("No panics (except in cmd/, because it exits anyway).", ["cmd/m.go"]),
        ("No panics, except for m.go or I/O.", []),
        ("Never use a bare except in internal/.", []),
        ("Never swallow an exception in internal/.", []),
        ("Never import the driver from anywhere except internal/.", []),
        ("Never panic, except in the tests of internal/.", []),
    ],
)
def test_only_an_exception_that_plainly_names_paths_narrows_a_scope_unasked(words, left_out):
    scope = rescoped(Scope(), words)
    paths = ["main.go", "internal/a/b.go", "pkg/internal/c.go", "cmd/m.go", None]
    assert [path for path in paths if not scope.covers_file(path, "go")] == left_out


async def test_a_rules_own_exception_follows_its_words_and_its_check_honours_it(cli):
    taught = await cli("teach", "Never call `time.sleep()` anywhere except tools/.", "--language", "python")
    await cli("memory", "check", "M1", "--yes")
    diff = "".join(added(f"{folder}/a.py", "time.sleep(1)") for folder in ("app", "tools", "lab"))

    async def flagged():
        return [f["path"] for f in (await cli("review", "-", "--json", stdin=diff)).one["findings"]]

    assert "except **/tools/**" in taught.out
    assert await flagged() == ["app/a.py", "lab/a.py"]
    await cli("memory", "edit", "M1", "Never call `time.sleep()` anywhere except lab/.")
    assert await flagged() == ["app/a.py", "tools/a.py"]


@pytest.mark.parametrize(
    ("words", "pattern", "paths"),
    [
        ("Never use print except in scripts/", "print($$$)", ["**", "!**/scripts/**"]),
        ("Never use a bare except in scripts/", "try: $$$A\nexcept: $$$B", []),
    ],
)
async def test_a_check_tells_an_exception_from_the_keyword(cli, words, pattern, paths):
    taught = await cli("teach", words, "--check", pattern, "--language", "python", "--json")
    assert taught.one["paths"] == paths


PREFORK = "Never call `time.Sleep` in tests. The only exception is the prefork tests."
SLEEPER = "package a\n\nfunc TestIt() {\n\ttime.Sleep(1)\n}\n"


@pytest.mark.parametrize(
    "commands",
    [
        [("teach", PREFORK), ("memory", "check", "M1", "--ban", "time.Sleep", "--yes")],
        [("teach", PREFORK), ("memory", "check", "M1", "time.Sleep($$$)", "--language", "go")],
        [("teach", PREFORK, "--check", "time.Sleep($$$)", "--language", "go")],
    ],
    ids=["drafted", "written later", "written at once"],
)
async def test_a_check_leaves_out_the_files_that_its_rule_excepts_in_plain_words(cli, commit, commands):
    commit({"prefork_test.go": SLEEPER, "app_test.go": SLEEPER, "prefork.go": "package a\n"})
    said = [await cli(*command) for command in commands][-1].out
    diff = "".join(added(path, *SLEEPER.splitlines()) for path in ("prefork_test.go", "app_test.go"))

    assert ("except /prefork_test.go" in said, "1 place" in said) == (True, True)
    found = (await cli("review", "-", "--json", stdin=diff)).one["findings"]
    assert [finding["path"] for finding in found] == ["app_test.go"]


@pytest.mark.parametrize(
    ("quote", "globs", "paths"),
    [
        ("außer bei den Fork-Tests", ["prefork_test.go", "nowhere/**", "*.go"], ["**", "!prefork_test.go"]),
        ("words that nobody said", ["prefork_test.go"], []),
    ],
)
async def test_a_models_reading_of_an_exception_is_verified(model, cli, commit, quote, globs, paths):
    commit({"prefork_test.go": SLEEPER, "app_test.go": SLEEPER})
    model.on("exempt_paths", {"quote": quote, "exempt_paths": globs})
    await cli("teach", "Kein Schlafen, außer bei den Fork-Tests.")
    saved = await cli("memory", "check", "M1", "--ban", "time.Sleep", "--yes", "--json")
    assert saved.one["paths"] == paths


async def test_an_offer_says_when_a_check_cannot_see_its_rules_exception(cli):
    await cli("teach", PREFORK, "--language", "go")
    offer = await cli("memory", "check", "M1", "--ban", "time.Sleep")
    assert "would also flag what “The only exception is" in offer.out


async def test_a_drafted_pattern_is_for_the_dialect_that_the_repository_is_written_in(model, cli, commit):
    commit({"src/a.ts": "console.log(1)\n", "src/b.ts": "let b = 1\n", "build.js": "run()\n"})
    examples = {"violating": ["console.log(1)"], "compliant": ["logger.log(1)"]}
    model.on("pattern", {"pattern": "console.log($$$)", "unless": None} | examples)
    await cli("teach", "Output from `console.log` has confused people who read our responses.")
    saved = await cli("memory", "check", "M1", "--yes", "--json")
    assert model.asked("pattern") and saved.one["check"]["language"] == "typescript"


# Severity


async def test_a_rule_with_a_severity_fails_a_job_until_the_severity_is_taken_off(cli):
    check = ("--check", "time.sleep($$$)", "--language", "python")
    await cli("teach", "Never sleep.", *check, "--severity", "high")

    async def status():
        return (await cli("review", "-", "--fail-on", "high", stdin=added("a.py", "time.sleep(1)"))).status

    assert await status() == 1
    edited = await cli("memory", "edit", "M1", "--severity", "none", "--json")
    assert (edited.one["text"], edited.one["severity"], await status()) == ("Never sleep.", None, 0)
    assert (await cli("memory", "edit", "M1")).status == 2


@pytest.mark.parametrize(
    ("given", "said", "shown"),
    [
        ("critical", {"severity": "low"}, "critical"),
        ("low", {"severity": "high"}, "low"),
        ("low", {"severity": "critical", "kind": "security"}, "critical"),
    ],
)
async def test_a_models_finding_gets_its_rules_severity_unless_that_would_hide_a_vulnerability(
    model, office, given, said, shown
):
    await office.teach("Go through the helper.")
    model.reply = flagging("run", memory_ids=["M1"], **said)
    await office.review(added("a.py", "run(x)"))
    await memories.edit(office.caller(), "M1", None, severity=given)
    assert [finding.severity for finding in (await office.review(added("a.py", "run(x)"))).findings] == [
        shown
    ]


# What the model is told, and what is kept of its words


async def test_the_prompt_itself_lists_every_kind_and_severity(model, office):
    await office.review(added("a.py", "x = 1"))
    [request] = model.requests
    fields = request["response_format"]["json_schema"]["schema"]["properties"]["findings"]["items"]
    words = set(re.findall(r"[\w-]+", request["messages"][0]["content"]))
    assert {*fields["properties"]["kind"]["enum"], *fields["properties"]["severity"]["enum"]} <= words


@pytest.mark.parametrize("field", ["message", "suggestion", "lesson", "replacement"])
async def test_a_credential_in_the_models_text_is_neither_shown_nor_stored(model, office, field):
    key = "ghp_" + "a1B2c3D4e5F6" * 3
    model.reply = flagging("token", **{field: f'token = "{key}"'})
    review = await office.review(added("a.py", "token = read()"))
    assert len(review.findings) == 1
    assert key not in json.dumps(review.as_json())
    assert files_holding(office.services.settings.home, key) == []


async def test_a_search_for_breaches_reports_only_the_given_rules_and_stores_nothing(model, office):
    rule = await office.teach("Never log.", paths=["api/**"])
    await office.teach(SIGNATURES)
    model.reply = saying(claim("api/a.py", 1, "log(x)", memory_ids=["M1"]), claim("api/a.py", 2, "eval(x)"))
    paste = await read_paste(added("api/a.py", "log(x)", "eval(x)") + added("docs/a.md", "Hello."), "paste")

    found = await find_breaches(
        office.services, load_diff(paste.content).files, [rule], use="try", repo=REPO, tokens=50_000
    )

    [text] = map(prompt_of, model.requests)
    assert [finding.quote for finding in found.findings] == ["log(x)"]
    assert ("docs/a.md" in text, "Hello." in text, SIGNATURES in text) == (True, False, False)
    assert (await office.review(added("a.py", "x = 1"))).id == "R1"
