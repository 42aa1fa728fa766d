import pytest

from bot.checks.builtin import builtin_matches
from bot.checks.waivers import waiver
from tests.checks.hunks import added, changed


def waived(file):
    [(rule, match)] = builtin_matches(file)
    return waiver(file, match.at, rule.id)


@pytest.mark.parametrize(
    ("language", "code", "expected"),
    [
        ("python", "print(a)  # noqa", "noqa"),
        ("python", "print(a)  # NOQA:E501,T201", "NOQA:E501,T201"),
        ("python", "print(a)  # type: ignore  # noqa: T201 a script", "noqa: T201"),
        ("python", "eval(a)  # nosec B307", "nosec B307"),
        ("python", "print(a)  # precedent: ignore, it is a script", "precedent: ignore"),
        ("python", "# precedent: ignore[python-print]\nprint(a)", "precedent: ignore[python-print]"),
        ("javascript", "console.log(a); // eslint-disable-line -- why", "eslint-disable-line"),
        (
            "typescript",
            "// eslint-disable-next-line no-console\nconsole.log(a);",
            "eslint-disable-next-line no-console",
        ),
        (
            "javascript",
            "/* eslint-disable no-console */\ngo();\nconsole.log(a);",
            "eslint-disable no-console",
        ),
        ("go", "fmt.Println(a) //nolint:lll,forbidigo // why", "nolint:lll,forbidigo"),
        ("go", "c.InsecureSkipVerify = true // #nosec G402", "nosec G402"),
        ("java", "System.out.println(a); // precedent: ignore", "precedent: ignore"),
    ],
)
def test_a_waiver_covers_its_line_and_the_match_is_still_returned(language, code, expected):
    assert waived(added(language, code)) == expected


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "print(a)  # noqa: E501"),
        ("python", "eval(a)  # nosec B101"),
        ("python", "print(a)  # precedent: ignore M7"),
        ("python", 'print("a  # noqa")'),
        ("python", 'print("""  # noqa\n""")'),
        ("python", "print(a)  # this needs no noqa"),
        ("python", "go()  # precedent: ignore\nprint(a)"),
        ("javascript", "console.log(a); // eslint-disable-next-line"),
        ("javascript", "console.log(a); // eslint-disable-line max-len"),
        ("javascript", "/* eslint-disable */\n/* eslint-enable */\nconsole.log(a);"),
        ("javascript", "console.log(`// eslint-disable-line`);"),
        ("go", "fmt.Println(a) //nolint:lll"),
    ],
)
def test_a_string_or_a_waiver_of_something_else_covers_nothing(language, code):
    assert waived(added(language, code)) is None


def test_a_removed_waiver_covers_nothing_and_a_kept_one_reaches_past_removed_lines():
    marker = "// eslint-disable-next-line"
    assert waived(changed("javascript", f"-{marker}\n+console.log(a);")) is None
    assert waived(changed("javascript", f" {marker}\n-old();\n+console.log(a);"))


def test_a_named_code_covers_another_finding_only_of_its_kind():
    file = added("python", "print(a)  # noqa: T201")
    assert waiver(file, 0, None, "logging") == "noqa: T201"
    assert waiver(file, 0, None, "bug") is None
    assert waiver(file, 0, "M3") is None


def test_a_language_with_no_parser_has_waivers_too():
    file = added("sql", "DROP TABLE a; -- precedent: ignore M3\nSELECT ' -- noqa';")
    assert [waiver(file, at, "M3") for at in (0, 1)] == ["precedent: ignore M3", None]
