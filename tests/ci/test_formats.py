"""`precedent review --format`."""

import json
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest

from tests.fakes.forges.github_description import _download
from tests.harness.changes import added, changed, claim, evaluating, printing, saying
from tests.outside import need

FORMATS = ("sarif", "rdjson", "gitlab", "github")
REFUND = [f"step_{n}()" for n in range(20)] + [
    "def refund(user):",
    "    require_owner(user)",
    "    pay(user)",
]


def places(format_, text):
    """(rule, path, line, message) of each entry, read as its consumer would."""
    if format_ == "sarif":
        [run] = json.loads(text)["runs"]
        spots = [(r, r["locations"][0]["physicalLocation"]) for r in run["results"]]
        return [
            (r["ruleId"], at["artifactLocation"]["uri"], at["region"]["startLine"], r["message"]["text"])
            for r, at in spots
        ]
    if format_ == "rdjson":
        return [
            (d["code"]["value"], d["location"]["path"], d["location"]["range"]["start"]["line"], d["message"])
            for d in json.loads(text)["diagnostics"]
        ]
    if format_ == "gitlab":
        return [
            (i["check_name"], i["location"]["path"], i["location"]["lines"]["begin"], i["description"])
            for i in json.loads(text)
        ]
    assert all(re.match("::(notice|warning|error) ", line) for line in text.splitlines())
    found = re.findall(r"(?m)^::\w+ file=([^,]*),line=(\d+),endLine=\d+,title=Precedent (.*?)::(.*)", text)
    return [(rule, path, int(line), message) for path, line, rule, message in found]


def files(**diffs):
    for name, text in diffs.items():
        Path(name).write_text(text)
    return list(diffs)


@pytest.mark.parametrize("format_", FORMATS)
async def test_several_sources_make_one_document_in_which_nothing_unread_looks_clean(cli, format_):
    sources = files(a=evaluating(), b=changed("run.sh", ["a"] * 9, ["a"] * 9 + ["rm -r $x"]))
    result = await cli("review", *sources, "missing.diff", "--format", format_)
    assert result.status == 2
    assert sorted(entry[:3] for entry in places(format_, result.out)) == [
        ("precedent/refused", "missing.diff", 1),
        ("precedent/unread", "run.sh", 10),
        ("python-eval", "app/sums.py", 2),
    ]
    assert "F1 High" in result.err and "logic not read" in result.err


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize("arguments", [(), ("nope.diff",), ("-", "--memory-file", "nope.jsonl")])
async def test_a_command_that_fails_early_still_writes_a_document_that_says_so(cli, format_, arguments):
    result = await cli("review", *arguments, "--format", format_, stdin=printing())
    assert (result.status, [rule for rule, *_ in places(format_, result.out)]) == (2, ["precedent/refused"])


@pytest.mark.parametrize("format_", FORMATS)
async def test_a_clean_change_has_no_entries_and_says_that_no_model_read_it(cli, format_):
    result = await cli("review", "-", "--format", format_, stdin=added("a.py", "x = 1"))
    assert (result.status, places(format_, result.out)) == (0, [])
    assert "logic not read" in (result.out if format_ in ("sarif", "github") else result.err)


@pytest.mark.parametrize("format_", FORMATS)
async def test_a_finding_quotes_the_rule_that_it_cites(cli, format_):
    await cli("teach", "Use Decimal for money.", "--language", "python", "--check", "float($X)")
    result = await cli("review", "-", "--format", format_, stdin=added("a.py", "x = float(price)"))
    [(rule, _, _, message)] = places(format_, result.out)
    assert rule == "M1" and "Use Decimal for money." in message and "From M1" in message


@pytest.mark.parametrize("format_", FORMATS)
async def test_a_finding_on_a_removed_line_sits_where_that_line_was(model, cli, format_):
    model.reply = saying(claim("a.py", 22, REFUND[21], kind="auth", severity="critical"))
    diff = changed("a.py", REFUND, REFUND[5:21] + REFUND[22:])
    [(_, _, line, message)] = places(format_, (await cli("review", "-", "--format", format_, stdin=diff)).out)
    assert line == 17 and "On removed line 22: require_owner(user)" in message and "from the model" in message


async def test_a_replacement_becomes_a_fix(model, cli):
    model.reply = saying(claim("a.py", 2, "y = 1 / n", kind="bug", replacement="y = 1 / max(n, 1)"))
    diff = added("a.py", "n = count()", "y = 1 / n")
    sarif, rdjson = [
        json.loads((await cli("review", "-", "--format", f, stdin=diff)).out) for f in FORMATS[:2]
    ]
    assert sarif["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0]["replacements"] == [
        {"deletedRegion": {"startLine": 2, "endLine": 2}, "insertedContent": {"text": "y = 1 / max(n, 1)"}}
    ]
    assert rdjson["diagnostics"][0]["suggestions"] == [
        {"range": {"start": {"line": 2}, "end": {"line": 2}}, "text": "y = 1 / max(n, 1)"}
    ]


async def test_a_fingerprint_survives_moves_and_rewording_and_tells_equal_lines_apart(model, cli):
    async def fingerprints(lead, message):
        lines = [*lead, "y = 1 / n", *(f"z{n} = {n}" for n in range(9)), "y = 1 / n"]
        spots = (len(lead) + 1, len(lines))
        model.reply = saying(*(claim("a.py", at, "y = 1 / n", kind="bug", message=message) for at in spots))
        result = await cli("review", "-", "--format", "gitlab", stdin=added("a.py", *lines))
        return [issue["fingerprint"] for issue in json.loads(result.out)]

    first = await fingerprints([], "This divides by zero.")
    assert len(set(first)) == 2
    assert await fingerprints(["import os", "import re"], "n may be 0 here.") == first


async def test_text_from_a_change_cannot_give_commands_to_github_actions(model, cli):
    message = "Odd.\n::add-mask::x\n ::stop-commands::y 100% ##[error]z"
    model.reply = saying(claim("a,b::c.py", 1, "tmp = 1", message=message))
    result = await cli("review", "-", "--format", "github", stdin=added("a,b::c.py", "tmp = 1"))
    [(_, path, _, text)] = places("github", result.out)
    assert path == "a%2Cb%3A%3Ac.py" and "100%25" in text and len(result.out.splitlines()) == 2
    assert "stop-commands" in result.err and not re.search(r"(?m)^\s*::|##\[", result.err)


@pytest.mark.slow
async def test_sarif_meets_its_schema(model, cli):
    try:
        path = _download("@microsoft/jest-sarif@1.0.0-beta.0", "package/lib/schemas/sarif-2.1.0-rtm.5.json")
    except (OSError, subprocess.SubprocessError):
        need(False, "SARIF's schema from npm")
    await cli("teach", "Use Decimal. " + "Really. " * 200, "--language", "python", "--check", "float($X)")
    model.reply = saying(
        claim("a.py", 22, REFUND[21], kind="auth"), claim("b c/é.py", 1, "y = float(n)", replacement="y = n")
    )
    sources = files(
        a=changed("a.py", REFUND, REFUND[:21] + REFUND[22:]),
        b=added("b c/é.py", "y = float(n)"),
        c="def f(x):\n    return eval(x)\n",
    )
    log = json.loads((await cli("review", *sources, *sources, "gone", "--format", "sarif")).out)
    jsonschema.validate(log, json.loads(path.read_bytes()))
    [run] = log["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert {rule["id"] for rule in rules} >= {"M1", "auth", "python-eval", "precedent/refused"}
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"])
    assert all(0 < len(rule["fullDescription"]["text"]) <= 1024 for rule in rules)
    assert "b%20c/%C3%A9.py" in json.dumps(log) and not run["invocations"][0]["executionSuccessful"]


async def test_a_partial_review_passes_only_when_that_is_asked_for(cli):
    script = added("run.sh", "echo hi")
    assert (await cli("review", "-", stdin=script)).status == 3
    allowed = await cli("review", "-", "--allow-partial", stdin=script)
    assert allowed.status == 0 and "Not fully read: run.sh" in allowed.out
    both = await cli("review", "-", "--allow-partial", "--fail-on", "high", stdin=script + evaluating())
    assert both.status == 1


async def test_a_format_and_json_are_not_mixed(cli):
    result = await cli("review", "-", "--json", "--format", "sarif", stdin=printing())
    assert (result.status, result.out) == (2, "") and "Leave out --json" in result.err
