import io

import pytest

from bot.diffs.languages import canonical_language, is_source, language_of
from bot.diffs.read import MAX_BYTES, MAX_LINES, looks_like_code, read_diff, read_limited
from bot.diffs.stored import load_diff
from bot.diffs.types import Diff, FileDiff, Hunk, Line
from bot.errors import Refused

NAMES = "--- a/x.py\n+++ b/x.py\n"
BODY = " a = 1\n b = 2\n c = 3\n-d = 4\n+d = eval(t)\n e = 5\n f = 6\n g = 7\n"
HUNK = "@@ -10,7 +10,7 @@\n" + BODY
DIFF = "diff --git a/x.py b/x.py\nindex 1111111..2222222 100644\n" + NAMES + HUNK
FOUND = ("x.py", 13, "d = eval(t)")


def added(text, **options):
    diff = read_diff(text, **options)
    return [(file.path, line.number, line.text) for file in diff.files for line in file.added()]


def new_file(path, text="x = 1"):
    return f"--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{text}\n"


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(DIFF.replace("\n", "\r"), id="old Mac line ends"),
        pytest.param(DIFF.replace("\n", "\r\r\n"), id="line ends converted twice"),
        pytest.param(DIFF.replace("\n", "\n\n"), id="double spaced"),
        pytest.param(DIFF.replace("\n ", "\n"), id="context lost its space"),
        pytest.param(DIFF.encode("utf-32"), id="UTF-32"),
        pytest.param(DIFF.encode("utf-16-be"), id="UTF-16 with no mark"),
        pytest.param(f"```\n\ufeff{DIFF}```", id="mark inside a fence"),
        pytest.param(f"~~~diff\n{DIFF}~~~\n- fine\n+ x", id="tilde fence"),
        pytest.param(f"```diff\n{DIFF}", id="fence never closed"),
        pytest.param(f"```{DIFF.strip()}``` is this ok?", id="words after a tight fence"),
        pytest.param(f"please review: {DIFF}", id="words before the header"),
        pytest.param(f"<@U1> is this right? {NAMES}{HUNK}", id="words before the names"),
        pytest.param(f"$ git diff\n{DIFF}$ ", id="shell prompt"),
        pytest.param(f"```\n{DIFF}```".replace("\n c = 3", "\n```\n```\nc = 3"), id="split in two blocks"),
        pytest.param(DIFF.replace(" b = 2\n", ""), id="a line of context dropped"),
        pytest.param(f"```\n{NAMES}```\nthen\n```\n{HUNK}```", id="header in a block of its own"),
        pytest.param(DIFF + DIFF, id="pasted twice"),
        pytest.param(DIFF.replace("--git", "—git").replace("--- ", "—- "), id="typographic dashes"),
        pytest.param(
            NAMES + "[36m@@ -13 +13 @@[m\n[31m-d[m\n[32m+[m[32md = eval(t)[m\n", id="escape dropped"
        ),
        pytest.param("--- old\\x.py\n+++ new\\x.py\n" + HUNK, id="Windows paths"),
        pytest.param("--- x.py 2025-03-04 10:00\n+++ x.py.new 2025-03-04 11:00\n" + HUNK, id="copy"),
        pytest.param("Index: x.py\nIDEA additional info:\n<+>UTF-8\n=====\n" + DIFF, id="JetBrains"),
        pytest.param(
            f"commit {'a' * 40}\n\n    Was:\n    @@ -1 +1 @@\n    +y = 1\n\n{DIFF}", id="quoted hunk"
        ),
    ],
)
def test_other_damage_keeps_the_anchor(text):
    assert added(text) == [FOUND]


def test_a_line_wrapped_by_mail_is_joined_again():
    long = "total = compute(first_argument, second_argument, third_argument,"
    text = NAMES + f"@@ -1,2 +1,4 @@\n a = 1\n+{long}\nlast)\n+d = eval(t)\n b = 2\n"
    assert added(text) == [("x.py", 2, f"{long} last)"), ("x.py", 3, "d = eval(t)")]


@pytest.mark.parametrize(
    "text",
    [
        DIFF.replace(" b = 2\n c = 3\n", "...\n"),
        DIFF.replace(" b = 2\n c = 3\n", " ...\n"),
        DIFF.replace(" a = 1\n b = 2\n", "").replace(" g = 7\n", ""),
        NAMES + "@@ ... @@\n" + BODY,
        NAMES + BODY,
    ],
)
def test_lines_that_cannot_be_counted_keep_their_file_and_get_no_number(text):
    assert added(text) == [("x.py", None, "d = eval(t)")]


def test_a_hunk_from_some_other_file_is_not_given_the_last_path():
    other = "@@ -40,1 +40,2 @@\n y = 1\n+z = 2\n"
    assert added(f"```\n{DIFF}```\nand in the caller:\n```\n{other}```") == [FOUND, (None, 41, "z = 2")]


def test_a_snippet_beside_a_diff_is_reviewed_too():
    assert added(f"```\n{DIFF}```\ncalled as\n```\nrun(x)\n```") == [FOUND, (None, None, "run(x)")]


@pytest.mark.parametrize("end", ["", "@@ -1,3 +1,9 @@\n", "@@ -1,3 +1,9 @@\n a = 1\n+b = 2\n"])
def test_a_file_that_was_cut_off_is_named_as_unread(end):
    whole, cut = read_diff(f"{DIFF}diff --git a/y.py b/y.py\n--- a/y.py\n+++ b/y.py\n{end}").files
    assert (whole.unreadable, cut.path, cut.skipped) == (None, "y.py", None)
    assert "cut off" in cut.unreadable


def test_a_file_that_a_tree_diff_only_mentions_is_named_as_unread():
    mentioned = read_diff(f"{NAMES}{HUNK}Only in new/lib: y.py\n").files[1]
    assert mentioned.path == "new/lib/y.py" and "diff -ruN" in mentioned.unreadable


@pytest.mark.parametrize(
    "text", ["<p>a &lt; b &amp; c</p>", 's.replace("&", "&amp;")', "# See <https://example.invalid/licence>."]
)
def test_an_authors_own_entities_and_brackets_are_kept(text):
    assert added(new_file("x.py", text)) == [("x.py", 1, text)]


def test_a_forges_diff_is_never_repaired():
    text = "a &lt; b\xa0\x1b[31m```"
    assert added(new_file("x.md", text), pasted=False) == [("x.md", 1, text)]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(NAMES + BODY, id="no hunk header"),
        pytest.param(f"{NAMES}@@ ... @@\n+import os\n{DIFF}", id="after a commit with no position"),
        pytest.param(f"{NAMES}@@ -1,3 +1,9 @@\n{DIFF}", id="after a commit that is cut off"),
        pytest.param(f"{DIFF}--- a/x.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a = 1\n", id="edited, then deleted"),
    ],
)
def test_an_old_number_that_cannot_be_proved_is_left_out(text):
    [file] = read_diff(text).files
    assert {line.old for line in file.lines()} == {None}


def test_a_series_follows_a_rename():
    rename = "diff --git a/x.py b/y.py\nrename from x.py\nrename to y.py\n--- a/x.py\n+++ b/y.py\n"
    [file] = read_diff(f"{DIFF}{rename}@@ -1,2 +1 @@\n-import os\n import re\n").files

    assert (file.path, file.old_path, file.change) == ("y.py", "x.py", "renamed")
    assert [line.number for line in file.added()] == [12]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (" \n\n", "empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
        ("3c3\n< x = 1\n---\n> x = eval(y)\n", "diff -u"),
        ("12\t3\tsrc/a.py\n1\t0\tsrc/b.py\n", "not their changes"),
        ("diff --git a/x.py b/x.py\n", "cut off"),
        (NAMES + "@@ -1,2 +1,2 @@\na = 1\nb = 2eval(t)\n", "markers"),
        (DIFF + DIFF.replace("2222222", "3333333").replace("eval", "exec"), "more than once"),
        ("+x\n" * (MAX_LINES + 1), "100,000 lines"),
        ("é" * (MAX_BYTES // 2 + 1), "5 MB"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_refusal_names_its_cause(text, advice):
    with pytest.raises(Refused, match=advice):
        read_diff(text)


@pytest.mark.parametrize("line", [b"x" * 999 + b"\n", b"\n"], ids=["bytes", "lines"])
def test_an_oversized_stream_is_refused_without_being_read_whole(line):
    stream = io.BytesIO(line * (3 * MAX_BYTES // len(line)))
    with pytest.raises(Refused, match="too large"):
        read_limited(stream)
    assert stream.tell() < 2 * MAX_BYTES
    assert read_limited(io.BytesIO(line * 100)) == line * 100


@pytest.mark.parametrize(
    ("code", "language"),
    [
        ("total = eval(text)", "python"),
        ("from web import App, Path, Query\napp = App()\nprint eval(text)", "python"),
        ("def f(x):\n    return (x\n        + 1)", "python"),
        ("const a = eval(text);\nconsole.log(a);", "javascript"),
        ("function f(a: string): void {\n  run(a);\n}", "typescript"),
        ("func f() error {\n\tx, err := g()\n\treturn err\n}", "go"),
        ("public void run() {\n  System.out.println(1);\n}", "java"),
        ("def run\n  puts name\nend", "ruby"),
        ("fn main() {\n    let x = y.unwrap();\n}", "rust"),
        ('for f in *; do\n  rm -rf "$f"\ndone', "shell"),
        ("-- totals\nSELECT id\nFROM users\nWHERE a = 1;", "sql"),
    ],
)
@pytest.mark.parametrize(
    "message", ["{}", "Is this safe?\n```\n{}\n```", "Have a look:\n{}\n\nThanks a lot!"]
)
def test_a_snippet_gets_a_language_and_no_location(code, language, message):
    [file] = read_diff(message.format(code)).files

    assert (file.path, file.language) == (None, language)
    assert list(file.lines()) == [Line("+", line, None) for line in code.split("\n")]
    assert looks_like_code(message.format(code))


def test_a_files_name_or_a_fences_label_settles_a_snippets_language():
    [uploaded] = read_diff("run(x)\n", name="job.rb").files
    [fenced] = read_diff("```yaml\n- name: a\n  run: b\n```").files

    assert (uploaded.path, uploaded.language) == (None, "ruby")
    assert (fenced.language, len(list(fenced.added()))) == ("yaml", 2)


@pytest.mark.parametrize("margin", ["", "    "])
def test_bare_changed_lines_are_a_hunk_with_no_location(margin):
    text = "".join(margin + line + "\n" for line in BODY.splitlines()).strip()
    assert added(f"What about this?\n{text}\nThanks") == [(None, None, "d = eval(t)")]


@pytest.mark.parametrize(
    "text",
    [
        "what did we decide about `eval(x)` in handlers?",
        "should we use print() or logging here",
        "teach never call eval(); use literal_eval instead;",
        "Plan:\n- tidy up\n- ship it\n+1 from me",
        "what does ```retry``` mean for us?",
        "review https://github.com/acme/pay/pull/412?w=1",
        "https://github.com/acme/pay/pull/412?w=1",
        "review acme/pay#412 --voice=strict",
        "if we retry, is the key reused?",
        "use pathlib",
        "done",
        "help",
        "",
    ],
)
def test_a_question_or_a_command_is_not_code(text):
    assert not looks_like_code(text)


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        ("web/package-lock.json", "lock file"),
        ("Cargo.lock", "lock file"),
        ("static/app.min.js", "minified code"),
        ("api/pay_pb2.py", "generated code"),
        ("vendor/lib/a.go", "vendored code"),
        ("web/node_modules/a/index.js", "vendored code"),
        *[(path, None) for path in ("lock.py", "admin.js", "shop/vendor/views.py", "vendors/a.py")],
        *[(path, None) for path in ("build/release.py", "dist/plan.py", "generate.py", "generated_at.py")],
    ],
)
def test_only_files_that_nobody_wrote_are_skipped_and_their_lines_are_kept(path, reason):
    [file] = read_diff(new_file(path)).files
    assert (file.skipped, len(list(file.added()))) == (reason, 1)


def deleted_file(path):
    return f"--- a/{path}\n+++ /dev/null\n@@ -1 +0,0 @@\n-x = 1\n"


def test_a_deleted_source_file_is_there_to_review():
    [file] = read_diff(deleted_file("auth.py")).files

    assert (file.change, file.skipped, file.unreadable) == ("deleted", None, None)
    assert list(file.lines()) == [Line("-", "x = 1", None, old=1)]


@pytest.mark.parametrize(
    "text",
    [
        *map(deleted_file, ["uv.lock", "api/pay_pb2.py", "vendor/a.go", "app.min.js", "guide.md", "a.json"]),
        "diff --git a/a.py b/a.py\ndeleted file mode 100644\nindex 1111111..0000000\n",
        "diff --git a/a.png b/a.png\ndeleted file mode 100644\nBinary files a/a.png and /dev/null differ\n",
        "diff --git a/link b/link\ndeleted file mode 120000\n" + deleted_file("link"),
        new_file("draft.py") + deleted_file("draft.py"),
    ],
)
def test_other_deleted_files_are_skipped(text):
    assert [file.skipped for file in read_diff(text).files] == ["deleted"]


def test_languages_come_from_names_and_aliases():
    paths = ["a/b.TSX", "Dockerfile", "LICENSE", ".gitignore", ".env.local", "a.patch", "a.unknown"]
    assert [language_of(path) for path in paths] == [
        "typescript",
        "dockerfile",
        "text",
        "text",
        "ini",
        "diff",
        None,
    ]
    assert [is_source(language_of(path)) for path in paths] == [True, True, False, False, False, False, True]
    assert [canonical_language(name) for name in ("py", "TS", "golang", "C++")] == [
        "python",
        "typescript",
        "go",
        "cpp",
    ]
    assert read_diff(new_file("bin/run", "#!/usr/bin/env python3")).files[0].language == "python"
    with pytest.raises(Refused, match="such as python"):
        canonical_language("klingon")


def test_the_first_stored_format_still_loads_and_a_later_one_is_refused():
    stored = (
        '{"version":1,"files":[{"path":"a.py","change":"added","hunks":[["f","-+",["a","b"],[null,3]]]}]}'
    )
    hunk = Hunk((Line("-", "a", None), Line("+", "b", 3)), "f")

    assert load_diff(stored) == Diff((FileDiff("a.py", None, (hunk,), "added"),))
    with pytest.raises(Refused, match="newer"):
        load_diff(stored.replace(":1,", ":99,"))
    with pytest.raises(Refused, match="damaged"):
        load_diff(stored[:-5])
