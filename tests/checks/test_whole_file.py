import pytest

from bot.checks.builtin import builtin_matches
from bot.checks.by_name.derive import derive_check
from bot.checks.parsing.fragments import unchecked_reason
from bot.checks.taught import matches_in_text, taught_matches
from bot.checks.types import Check
from tests.checks.hunks import added, changed

SOURCE = "from requests import post\nprint(1)\npost(\n    url,\n    json=body,\n    auth=auth,\n)\n"
FILE = changed("python", "     url,\n-    data=body,\n+    json=body,\n     auth=auth,", first=4)


@pytest.mark.parametrize("source", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")])
def test_the_whole_file_shows_the_import_and_the_call_that_the_hunk_cuts_off(source):
    [(rule, match)] = builtin_matches(FILE, source)
    assert (rule.id, match.line.number, match.at, match.rows) == ("python-http-timeout", 5, 2, range(4))
    checks = {"M1": derive_check("Never call requests.post", "python"), "M2": Check("python", "post($$$)")}
    assert [(key, match.at) for key, match in taught_matches(FILE, checks, source)] == [("M1", 2), ("M2", 2)]
    assert builtin_matches(FILE) == []


@pytest.mark.parametrize("source", ["", "\n" + SOURCE, "other\n" * 50])
def test_a_file_that_disagrees_with_the_diff_is_ignored(source):
    assert [match.line.number for _, match in builtin_matches(added("python", "eval(a)"), source)] == [40]


def test_the_whole_file_shows_that_a_hunk_is_inside_a_string():
    assert builtin_matches(added("python", "eval(a)", first=2), 'text = """\neval(a)\n"""\n') == []


def test_imports_in_the_first_hunk_serve_the_later_ones():
    file = changed("python", " from os import system as shell\n+import re", "+    shell(command)")
    assert [(rule.id, match.at) for rule, match in builtin_matches(file)] == [("python-shell-injection", 2)]


def test_an_example_function_may_print_but_the_code_beside_it_may_not():
    code = "func ExampleRound() {\n\tfmt.Println(a)\n}\n\nfunc TestRound() {\n\tfmt.Println(a)\n}"
    assert [match.at for _, match in builtin_matches(added("go", code, path="a_test.go"))] == [5]
    assert [match.at for _, match in builtin_matches(added("go", code, path="a.go"))] == [1, 5]


def test_a_line_of_thousands_of_characters_is_checked():
    file = added("python", f"row = [{'1, ' * 3000}eval(a)]")
    assert [rule.id for rule, _ in builtin_matches(file)] == ["python-eval"]
    assert unchecked_reason(file) is None


def test_a_line_too_long_to_check_is_reported():
    code = "f(1);" * 20_000
    assert unchecked_reason(added("javascript", code)) == "line 40 is too long to check (100,000 characters)"
    assert unchecked_reason(added("javascript", "console" + ".log" * 2000))
    assert unchecked_reason(changed("javascript", f" {code}\n+go();")) is None
    assert unchecked_reason(added("javascript", code, skipped="generated")) is None


def test_an_audit_gets_the_lines_of_each_check_that_matches():
    checks = {
        "post": derive_check("requests.post needs a timeout", "python"),
        "print": Check("python", "print($$$)"),
        "absent": Check("python", "eval($$$)"),
        "broken": Check("python", "post("),
        "other": Check("ruby", "print($$$)"),
    }
    assert matches_in_text(checks, "a.py", "python", SOURCE) == {"post": [3], "print": [2]}
    assert matches_in_text(checks, "a.sql", "sql", SOURCE) == {}


PROGRAMS = {
    "ruby": "class A\n  def a(b)\n    if b\n      boom(1)\n    else\n      c.each do |d|\n        boom(d)\n"
    "      end\n"
    "    end\n  rescue E\n    # boom(0)\n    boom(3)\n  end\n\n  def e\n    case f\n    when 1\n      "
    "boom(4)\n    end\n"
    "  end\nend",
    "lua": "local function a(b)\n  if b then\n    boom(1)\n  elseif c then\n    -- boom(0)\n    boom(2)\n  "
    "end\n"
    "  return {\n    d = boom(3),\n  }\nend",
    "bash": "a() {\n  if b; then\n    boom 1\n  else\n    boom 2\n  fi\n  case $c in\n    d)\n      boom "
    "3\n      ;;\n"
    "  esac\n  for e in f; do\n    # boom 0\n    boom 4\n  done\n}",
    "elixir": "defmodule A do\n  def a(b) do\n    case b do\n      :c ->\n        boom(1)\n      _ ->\n    "
    "    boom(2)\n"
    "    end\n  end\n\n  def d do\n    # boom(0)\n    boom(3)\n  end\nend",
    "hcl": 'resource "a" "b" {\n  c = boom(1)\n  d = {\n    e = boom(2)\n  }\n  f = [\n    boom(3),\n  ]\n'
    "  # boom(0)\n}",
}
BODY = (
    "    if (b) {\n      boom(1);\n    } else {\n      // boom(0);\n      send(\n        boom(2),\n        "
    "c\n      );\n"
    "    }\n    boom(3);\n  }\n"
)
for name, opening, function in [
    ("c", "", "void a(int b)"), ("cpp", "class A {", "void a(int b)"),
    ("csharp", "class A {", "public void A(int b)"),
    ("dart", "class A {", "void a(int b)"), ("kotlin", "class A {", "fun a(b: Int)"),
    ("php", "<?php class A {", "public function a($b)"), ("rust", "impl A {", "fn a(b: u8)"),
    ("scala", "class A {", "def a(b: Int) ="), ("solidity", "contract A {", "function a(uint b) public"),
    ("swift", "class A {", "func a(b: Int)"), ("zig", "", "fn a(b: u8) void"),
]:  # fmt: skip
    PROGRAMS[name] = f"{opening}\n" + f"  {function} {{\n{BODY}" * 2 + ("};" if opening else "")


@pytest.mark.parametrize("language", PROGRAMS)
@pytest.mark.parametrize("by_name", [False, True])
def test_a_taught_check_finds_its_calls_wherever_the_hunk_is_cut(language, by_name):
    pattern = "boom $$$" if language == "bash" and not by_name else "boom($$$)"
    checks = {"M1": Check(language, pattern, by_name=by_name)}
    lines = PROGRAMS[language].split("\n")
    wrong = []
    for size in (1, 4, 7):
        for start in range(min(len(lines), 16)):
            hunk = lines[start : start + size]
            file = added(language, "\n".join(hunk), first=start + 1)
            expected = [at for at, line in enumerate(hunk) if "boom" in line and "0" not in line]
            if [match.at for _, match in taught_matches(file, checks)] != expected:
                wrong.append(hunk)
    assert wrong == []
