import pytest

from bot.checks.builtin import credential_matches, fingerprint
from bot.diffs.read import read_diff
from bot.diffs.types import FileDiff, Hunk, Line
from bot.redact import redact

TOKEN = "gh" + "p_" + "aB3dE6gH9" * 4
BASE64 = "aB3dE6gH" * 8


def matches(*lines, path="app.py"):
    old, new = (sum(line[0] != other for line in lines) for other in "+-")
    text = f"--- a/{path}\n+++ b/{path}\n@@ -1,{old} +1,{new} @@\n" + "\n".join(lines) + "\n"
    return credential_matches(read_diff(text, pasted=False).files[0])


def found(*lines, path="app.py"):
    return [(rule.id, rule.severity, match.line.number) for rule, match in matches(*lines, path=path)]


def test_only_a_known_format_is_critical():
    assert found(f'+a = "{TOKEN}"', '+password = "tr0ub4dor3"', '+labels = {"password": "Kennwort"}') == [
        ("committed-secret", "critical", 1),
        ("possible-secret", "high", 2),
    ]


def test_a_known_format_is_critical_even_in_a_test_and_beside_a_guess():
    line = f'+login(password="{BASE64}", extra="{TOKEN}")'
    assert found(line, path="tests/test_a.py") == [("committed-secret", "critical", 1)]
    assert fingerprint(redact(line)) is None


def test_removed_and_unchanged_credentials_are_not_reported():
    assert found(f'-a = "{TOKEN}"', ' password = "tr0ub4dor3"', "+a = None") == []


def test_a_value_over_several_lines_is_one_finding():
    key = ["+-----BEGIN PRIVATE" + " KEY-----", f"+{BASE64}", f"+{BASE64}", "+-----END PRIVATE" + " KEY-----"]
    assert found(*key) == [("committed-secret", "critical", 1)]
    [(_, match)] = matches(
        " SECRET = (", '-    "old"', f'+    "{BASE64[:30]}"', f'+    "{BASE64[1:31]}"', " )"
    )
    assert (match.at, match.rows) == (2, range(2, 4))


def test_each_value_in_a_list_is_a_finding_of_its_own():
    lines = ("+tokens:", f"+  - {BASE64[:30]}", f"+  - {BASE64[1:31]}")
    assert [number for _, _, number in found(*lines, path="a.yml")] == [2, 3]


def test_a_fingerprint_follows_the_value_and_not_its_name_or_place():
    same = ['password = "tr0ub4dor3"', "API_TOKEN=tr0ub4dor3", "postgres://pay:tr0ub4dor3@db/pay"]
    [shared] = {fingerprint(redact(line)) for line in same}
    assert len(shared) == 3
    assert fingerprint(redact('password = "tr0ub4dor4"')) not in (shared, None)
    assert fingerprint(redact('f(password="tr0ub4dor3", token="tr0ub4dor4")')) not in (shared, None)
    assert fingerprint("password = load()") is None


@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        ("password", "possible-secret"),
        ("secret", "possible-secret"),
        ("url-password", "possible-secret"),
        ("authorization", "possible-secret"),
        ("github-token", "committed-secret"),
        ("private-key", "committed-secret"),
    ],
)
def test_a_marker_stored_without_a_fingerprint_is_still_reported(kind, rule):
    line = Line("+", f'a = "[REDACTED:{kind}]"', 1)
    assert [hit.id for hit, _ in credential_matches(FileDiff("a.py", "python", (Hunk((line,)),)))] == [rule]
    assert fingerprint(line.text) is None
