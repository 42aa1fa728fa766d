import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.checks.builtin import CHECKED_LANGUAGES, builtin_matches
from bot.diffs.read import read_diff
from bot.errors import Refused
from bot.redact import redact
from tests.checks.hunks import added, changed
from tests.outside import shared


def found(file):
    return [(rule.id, match.line.number) for rule, match in builtin_matches(file)]


def test_findings_come_in_line_order_with_new_file_numbers():
    file = changed("python", "-    old()\n+    print(a)\n     keep()\n+    eval(b)\n+    print(c); print(d)")
    assert found(file) == [("python-print", 40), ("python-eval", 42), ("python-print", 43)]


def test_equal_lines_without_numbers_are_separate_findings():
    assert found(added("python", "print(a)\nprint(a)", first=None)) == [("python-print", None)] * 2


def test_a_match_points_at_its_first_added_line_and_spans_the_call():
    [(_, match)] = builtin_matches(changed("python", " requests.post(\n     url,\n+    json=body,\n )"))
    assert match.line.number == 42
    assert [line.number for line in match.span] == [40, 41, 42, 43]


@pytest.mark.parametrize(
    ("language", "hunk"),
    [
        ("python", " try:\n+    sync()\n except Exception:\n     pass"),
        ("python", " def add(item, items=[]):\n+    items.append(item)"),
        ("python", " except Exception:\n     pass\n+done()"),
        ("python", "     name=name,\n+    tags=[],\n     limit=5,"),
        ("javascript", " try {\n+  sync();\n } catch (error) {}"),
        ("javascript", " orders.forEach(async (order) => {\n+  await save(order);\n });"),
        ("javascript", " it.only('adds', () => {\n+  check();\n });"),
    ],
)
def test_a_harmless_line_inside_an_old_construct_is_not_flagged(language, hunk):
    assert found(changed(language, hunk)) == []


@pytest.mark.parametrize(
    ("language", "hunk"),
    [
        ("python", "+    reply = requests.post(\n         url,\n         json=body,"),
        ("python", "+    reply = requests.get(url"),
        ("python", "+    except Exception:"),
        ("javascript", "+  } catch (error) {"),
        ("java", "+  } catch (IOException e) {"),
        ("go", "+\tif err != nil {"),
    ],
)
def test_what_the_hunk_cuts_off_is_not_reported_as_missing(language, hunk):
    assert found(changed(language, hunk)) == []


@pytest.mark.parametrize(
    ("language", "hunk", "rule"),
    [
        ("python", "     except Exception:\n-        log(e)\n+        pass", "python-swallowed-exception"),
        ("python", "         go()\n+    except Exception:\n+        pass", "python-swallowed-exception"),
        ("python", "+    total = eval(\n         formula,", "python-eval"),
        ("python", "+    requests.get(\n+        url, verify=False,", "python-tls-disabled"),
        ("python", '+    db.run(f"""\n+        SELECT * FROM t WHERE id = {key}', "python-sql-string"),
        ("python", "     json=body,\n+    verify=False,\n     timeout=5,", "python-tls-disabled"),
        ("python", "     self,\n+    tags: list[str] = [],\n     limit: int = 5,", "python-mutable-default"),
        ("python", "     name,\n+    tags=[],\n ):\n     pass", "python-mutable-default"),
        ("typescript", "     go();\n+  } catch (error: unknown) {\n+  }", "js-swallowed-exception"),
        ("javascript", "   host,\n+  rejectUnauthorized: false,\n   port: 443,", "js-tls-disabled"),
        ("java", "     go();\n+  } catch (IOException e) {\n+  }", "java-swallowed-exception"),
        ("go", "+\t\tInsecureSkipVerify: true,\n \t},\n }", "go-tls-disabled"),
    ],
)
def test_a_construct_is_found_though_the_hunk_shows_only_part_of_it(language, hunk, rule):
    assert [name for name, _ in found(changed(language, hunk))] == [rule]


@pytest.mark.parametrize(
    ("language", "hunk"),
    [
        ("python", '     For example:\n+        print(total)\n     """\n     return total'),
        ("python", ' def total():\n     """Adds up.\n+    print(total)'),
        ("python", "     Use it like this:\n+        print(total)\n     It never raises errors."),
        ("python", "+    >>> print(total)\n     3"),
        ("javascript", "  * Example:\n+ * console.log(total);\n  * Prints it."),
        ("javascript", "   Example:\n+  console.log(total);\n */"),
        ("javascript", "+  console.log(total);\n `;"),
    ],
)
def test_examples_in_documentation_and_strings_are_not_code(language, hunk):
    assert found(changed(language, hunk)) == []


@pytest.mark.parametrize(
    ("language", "path", "code"),
    [
        ("typescript", "a.tsx", "const b = <a onClick={() => console.log(id)}>Don't</a>;"),
        ("javascript", "a.jsx", "const b = <a onClick={() => console.log(id)}>Don't</a>;"),
        ("typescript", "a.ts", "const n = <number>size; console.log(n);"),
    ],
)
def test_elements_and_casts_are_each_read_by_the_right_grammar(language, path, code):
    assert found(added(language, code, path=path)) == [("js-console-log", 40)]


TOKEN_LINE = redact('token = "ghp_' + "aB3dE6gH9" * 4 + '"')


@pytest.mark.parametrize("language", ["python", "yaml", None])
def test_an_added_credential_is_found_in_any_language(language):
    [(rule, match)] = builtin_matches(changed(language, f"-{TOKEN_LINE}\n {TOKEN_LINE}\n+{TOKEN_LINE}"))
    assert (rule.kind, match.line.number) == ("secrets", 41)


def test_a_key_of_many_lines_is_one_finding():
    body = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n" * 5
    key = redact(f"-----BEGIN {'PRIVATE'} KEY-----\n{body}-----END {'PRIVATE'} KEY-----")
    assert [name for name, _ in found(added("text", key))] == ["committed-secret"]


def test_a_skipped_file_gets_only_the_secret_scan():
    file = added("python", f"print(a)\n{TOKEN_LINE}", skipped="generated")
    assert found(file) == [("committed-secret", 41)]


PIECES = [*"()[]{}'\"`\\\n\n\t :;,.#/*é\0\r\ud800", '"""', "eval(x)", "print(x)", "catch", "except", "else:"]


@settings(max_examples=200, deadline=None)
@given(st.sampled_from(CHECKED_LANGUAGES), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_is_survived_and_findings_stay_on_added_lines(language, code):
    file = changed(language, " x\n" + "".join(f"+{line}\n" for line in code.split("\n")) + " eval(y)")
    assert all(match.line.mark == "+" and match.line in match.span for _, match in builtin_matches(file))


def test_every_added_eval_in_the_odd_diffs_is_found_and_no_other():
    folder = shared("data/diffs")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        try:
            files = read_diff((folder / name).read_bytes()).files
        except Refused:
            assert expected["outcome"] != "review", name
            continue
        places = [
            [file.path, match.line.number]
            for file in files
            for rule, match in builtin_matches(file)
            if rule.id == "python-eval"
        ]
        assert places == expected.get("eval_at", []), name


def test_a_very_long_line_hides_neither_its_own_call_nor_its_neighbours():
    code = f"const a = eval(x) + '{'z' * 9000}';\n{'f(1);' * 9000}\nconsole.log(a);"
    assert found(added("javascript", code)) == [("js-eval", 40), ("js-console-log", 42)]


def test_a_hunk_of_thousands_of_lines_gives_the_findings_of_its_functions():
    function = 'def f():\n    text = """\nprint(a)\n"""\n    requests.get(\n        url,\n    )\n'
    expected = [("python-http-timeout", 44 + 7 * index) for index in range(500)]
    assert found(added("python", function * 500)) == expected
