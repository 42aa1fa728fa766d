import pytest

from bot.checks.replacements import still_parses
from tests.checks.hunks import added, changed

SOURCE = "def load(key):\n    if key:\n        row = find(key)\n        return row\n"
FILE = changed("python", "-        row = old(key)\n+        row = find(key)\n         return row", first=3)


@pytest.mark.parametrize("source", [SOURCE, None, "another file\n"])
@pytest.mark.parametrize(
    ("replacement", "parses"),
    [
        ("        row = find(key, timeout=3)\n", True),
        ("        check(key)\n        row = find(key)", True),
        ("", True),
        ("        row = find(key", False),
        ("row = find(key)", False),
        ("            row = find(key)", False),
        ("        Use a timeout here.", False),
    ],
)
def test_a_python_fix_must_keep_its_brackets_and_indentation(source, replacement, parses):
    assert still_parses(FILE, range(1, 2), replacement, source) is parses


def test_the_whole_file_gets_the_compilers_further_checks():
    assert still_parses(FILE, range(1, 2), "        break", SOURCE) is False


def test_a_fix_for_a_removed_line_goes_where_it_was():
    assert still_parses(FILE, range(1), "        check(key)", SOURCE) is True
    assert still_parses(FILE, range(1), "        if key:", SOURCE) is False


def test_syntax_newer_than_the_interpreter_does_not_condemn_a_fix():
    file = added("python", "def first[T](a: T):\n    return a", first=1, change="added")
    assert still_parses(file, range(1, 2), "    return a[0]") is True
    assert still_parses(file, range(1, 2), "    return a[0") is False


@pytest.mark.parametrize("language", ["javascript", "typescript", "go", "java", "rust", "csharp", "php", "c"])
def test_a_fix_in_a_hunk_that_is_cut_at_both_ends_may_add_no_error(language):
    file = changed(language, "   }\n   if (a) {\n+    send(a);\n     more(")
    assert still_parses(file, range(2, 3), "    send(a, b);") is True
    assert still_parses(file, range(2, 3), "    send(a, b;") is False
    assert still_parses(file, range(2, 3), "    if (b) { send(a);") is False


def test_there_is_no_answer_without_a_parser_or_outside_the_diff():
    assert still_parses(added("sql", "SELECT 1"), range(1), "SELECT (") is None
    assert still_parses(FILE, range(7, 9), "pass") is None
