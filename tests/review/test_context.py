import pytest

from bot.diffs.read import read_diff
from bot.diffs.types import FileDiff, Hunk, Line
from bot.review.context.gather import gather_context
from bot.review.context.related import related
from tests.repos.scratch import TOKEN, Scratch, files_of

slow = pytest.mark.slow
GAP = "\n" * 8


@pytest.fixture
def context(tmp_path):
    """The context of each file that the second commit changes."""

    def gathered(before, after):
        repo = Scratch(tmp_path / "repo", before)
        repo.commit(after)
        change = repo.clone().between("HEAD~1..HEAD")
        files = files_of(change)
        found = gather_context(files, change.tree)
        assert found == gather_context(files, repo.clone().working_tree())
        return {file.path: each for file, each in zip(files, found, strict=True)}

    return gathered


def snippets(file, kind):
    return [
        (snippet.path, snippet.line, snippet.text.strip())
        for hunk in file.hunks
        for snippet in hunk
        if snippet.kind == kind
    ]


# For each language: a file that defines `takeFee(PARAMS)`, one that calls it in `settle`, and a parameter.
_JS = ("import { takeFee } from './fees';\nconst settle = async () => {\nBODY  takeFee(ARG);\n};\n", "a")
_CLASS = "class Till {\n  void settle(Fees fees) {\nBODY    fees.takeFee(ARG);\n  }\n}\n"
_C = ("int *takeFee(PARAMS)\n{\n  return 0;\n}\n", "void settle(void) {\nBODY  takeFee(ARG);\n}\n", "int a")
LANGUAGES = {
    "py": (
        "def takeFee(PARAMS):\n    return 1\n",
        "from shop.fees import takeFee\ndef settle():\nBODY    takeFee(ARG)\n",
        "a",
    ),
    "js": ("export function takeFee(PARAMS) {\n  return 1;\n}\n", *_JS),
    "ts": ("export const takeFee = (PARAMS): number => {\n  return 1;\n};\n", *_JS),
    "tsx": (
        "export class Fees {\n  async takeFee(PARAMS) {\n    return <b/>;\n  }\n}\n",
        "function settle(fees: Fees) {\nBODY  fees?.takeFee(ARG);\n}\n",
        "a",
    ),
    "cjs": (
        "exports.takeFee = function (PARAMS) {\n  return 1;\n};\n",
        "const api = require('./fees');\nfunction settle() {\nBODY  api.takeFee(ARG);\n}\n",
        "a",
    ),
    "go": (
        "package shop\nfunc (f *Fees) takeFee(PARAMS) int {\n\treturn 1\n}\n",
        "package shop\nfunc settle(f *Fees) {\nBODY\tf.takeFee(ARG)\n}\n",
        "a int",
    ),
    "java": (
        "class Fees {\n  public List<Fee> takeFee(PARAMS) {\n    return null;\n  }\n}\n",
        _CLASS,
        "int a",
    ),
    "cs": ("class Fees {\n  public int takeFee(PARAMS) => 1;\n}\n", _CLASS, "int a"),
    "kt": (
        "class Fees {\n  fun takeFee(PARAMS): Int {\n    return 1\n  }\n}\n",
        "fun settle(fees: Fees) {\nBODY  fees.takeFee(ARG)\n}\n",
        "a: Int",
    ),
    "rb": (
        "class Fees\n  def self.takeFee(PARAMS)\n    1\n  end\nend\n",
        "def settle\nBODY  Fees.takeFee ARG\nend\n",
        "a",
    ),
    "rs": (
        "pub fn takeFee(PARAMS) -> i32 {\n    1\n}\n",
        "use crate::fees::takeFee;\nfn settle() {\nBODY    takeFee(ARG);\n}\n",
        "a: i32",
    ),
    "php": (
        "<?php\nclass Fees {\n  public function takeFee(PARAMS) {\n    return 1;\n  }\n}\n",
        "<?php\nfunction settle(Fees $fees) {\nBODY  $fees->takeFee(ARG);\n}\n",
        "$a",
    ),
    "c": _C,
    "cpp": (
        "int Fees::takeFee(PARAMS) {\n  return 1;\n}\n",
        "void Till::settle(Fees *fees) {\nBODY  fees->takeFee(ARG);\n}\n",
        "int a",
    ),
    "swift": (
        "func takeFee(PARAMS) -> Int {\n  return 1\n}\n",
        "func settle() {\nBODY  takeFee(ARG)\n}\n",
        "a: Int",
    ),
    "scala": (
        "object Fees {\n  def takeFee(PARAMS): Int = {\n    1\n  }\n}\n",
        "object Till {\n  def settle() = {\nBODY    Fees.takeFee(ARG)\n  }\n}\n",
        "a: Int",
    ),
}


def line_with(word, path, text):
    return next((path, n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if word in line)


@slow
@pytest.mark.parametrize("suffix", LANGUAGES)
def test_each_language_gets_all_three_kinds_of_context(context, suffix):
    definition, caller, parameter = LANGUAGES[suffix]
    fees, till, other = (f"shop/{name}.{suffix}" for name in ("fees", "till", "other"))
    old, new = (definition.replace("PARAMS", text) for text in ("", parameter))
    calls = [caller.replace("BODY", GAP).replace("ARG", text) for text in ("1", "2")]

    found = context({fees: old, till: calls[0]}, {till: calls[1]})[till]
    assert found.text == calls[1]
    assert snippets(found, "enclosing") == [line_with("settle", till, calls[1])]
    assert snippets(found, "signature") == [line_with("takeFee", fees, old)]

    found = context({other: calls[0], till: None}, {fees: new})[fees]
    assert snippets(found, "call_site") == [
        line_with("takeFee(1" if suffix != "rb" else "Fee 1", other, calls[0])
    ]


@slow
def test_a_huge_function_is_trimmed_to_its_signature_and_the_lines_near_the_hunk(context):
    text = "@route\ndef long(\n    a,\n):\n" + "".join(f"    x{n} = {n}\n" for n in range(5, 500))
    found = context({"a.py": text}, {"a.py": text.replace("= 300", "= -1")})["a.py"]
    spans = [(line, line + text.count("\n")) for _, line, text in snippets(found, "enclosing")]
    assert spans == [(1, 4), (272, 296), (304, 313)]


@slow
def test_removed_lines_have_the_function_that_they_were_in(context):
    text = f"def first():{GAP}    a = 1\n    check()\n{GAP}def second():{GAP}    b = 1\n\nSETTING = 1\n"
    found = context({"a.py": text}, {"a.py": text.replace("    check()\n", "").replace("SETTING = 1\n", "")})
    assert snippets(found["a.py"], "enclosing") == [("a.py", 1, "def first():")]


@slow
def test_a_name_that_may_mean_something_else_gets_no_signature(context):
    before = {
        "tools/json.py": "def loads(text): ...\ndef dumps(value): ...\n",
        "tools/cache.py": "class Cache:\n    def get(self): ...\n    def drop_all(self): ...\n",
        "tools/disk.py": "class Disk:\n    def drop_all(self): ...\n",
        "vendor/lib.py": "def helper(): ...\n",
        "other.js": "function print() {}\n",
    }
    uses = (
        "import json\nfrom json import dumps\nfrom tools import Cache, Disk\nfrom vendor.lib import helper\n"
        "json.loads(dumps(requests.get()))\nstore.drop_all()\nprint(helper())\nCache.drop_all()\n"
    )
    found = context(before, {"app/a.py": uses})["app/a.py"]
    assert snippets(found, "signature") == [("tools/cache.py", 3, "def drop_all(self): ...")]


@slow
def test_a_deleted_function_shows_the_calls_that_are_left(context):
    use = "from auth import require_owner\n" + GAP + "require_owner(user)\n"
    before = {
        "auth.py": "def require_owner(user): ...\n",
        "left.py": use,
        "mended.py": use,
        "unrelated.py": "# require_owner(user)\ntext = 'require_owner(user)'\n",
    }
    found = context(before, {"auth.py": None, "mended.py": "pass\n"})["auth.py"]
    assert found.text is None
    assert snippets(found, "call_site") == [("left.py", 10, "require_owner(user)")]


@slow
def test_a_new_body_or_layout_is_not_a_new_signature(context):
    before = {"a.py": "def pay(a, b):\n    return 1\n", "b.py": "from a import pay\npay(1, 2)\n"}
    found = context(before, {"a.py": "def pay(\n    a,\n    b,\n):\n    # Why.\n    return 2\n"})
    assert found["a.py"].hunks == ((),)


@slow
@pytest.mark.parametrize("parameters", ["        a,\n", "        a,\n        b,\n        c,\n"])
def test_a_constructor_that_gains_or_loses_a_line_shows_the_calls_that_were_not_mended(context, parameters):
    old = "        a,\n        b,\n"
    text = f"class Till:\n    def __init__(\n        self,\n{old}    ):\n        pass\n"
    use = f"from till import Till\nTill({GAP}    1,\n    2,\n)\n"
    after = {"till.py": text.replace(old, parameters), "mended.py": use.replace("    2,\n", "")}
    found = context({"till.py": text, "left.py": use, "mended.py": use}, after)
    assert snippets(found["till.py"], "call_site") == [("left.py", 2, "Till(")]


@slow
def test_context_is_redacted(context):
    text = f'def pay():\r\n    key = "{TOKEN}"{GAP}    other = "{TOKEN}"\r\n    return 1\r\n'
    found = context({"a.py": text}, {"a.py": text.replace("return 1", "return 2")})["a.py"]
    assert TOKEN not in repr(found) and "[REDACTED:" in snippets(found, "enclosing")[0][2]


@slow
def test_a_tree_that_disagrees_with_the_diff_gives_nothing(tmp_path):
    repo = Scratch(tmp_path / "repo", {"a.py": "a = 1\n", "b.sql": "select 1;\n"})
    repo.commit({"a.py": "a = 2\n", "b.sql": "select 2;\n", "c.py": "def (((\n"})
    files = [*files_of(repo.clone().between("HEAD~1..")), *read_diff("```python\nx = eval(y)\n```").files]
    repo.commit({"a.py": "a = 3\n"})
    found = gather_context(files, repo.clone().tree())
    assert [file.text for file in found] == [None, "select 2;\n", "def (((\n", None]
    assert [file.hunks for file in found] == [((),)] * 4


def changed(path, text="x = 1", heading=""):
    language = {"py": "python", "go": "go", "ts": "typescript", "java": "java"}[path.rpartition(".")[2]]
    return FileDiff(path, language, (Hunk((Line("+", text, 1),), heading),))


@pytest.mark.parametrize(
    ("source", "test"),
    [
        ("app/pay.py", "tests/test_pay.py"),
        ("app/pay/__init__.py", "tests/test_pay.py"),
        ("pay/pay.go", "pay/pay_test.go"),
        ("src/pay.ts", "src/pay.spec.ts"),
        ("src/pay.ts", "src/__tests__/pay.ts"),
        ("src/main/Pay.java", "src/test/PayTest.java"),
    ],
)
def test_a_file_travels_with_its_test(source, test):
    assert related([changed(test), changed("app/latest.py"), changed(source)]) == [[0, 2], [1]]


def test_a_test_goes_with_the_nearest_file_of_that_name():
    paths = ["a/api.py", "b/api.py", "tests/b/test_api.py", "tests/test_api.py"]
    assert related([changed(path) for path in paths]) == [[0], [1, 2], [3]]


def test_a_definition_travels_with_its_changed_callers():
    files = [
        changed("a.py", "refund(order)"),
        changed("b.py", "def refund(order):"),
        changed("c.py", "    return 1", heading="def settle(self):"),
        changed("d.go", "refund(order)"),
        changed("e.py", "till.settle()"),
        FileDiff(None, None),
    ]
    assert related(files) == [[0, 1], [2, 4], [3], [5]]
    assert related([*files[:2], changed("f.py", "def refund():")]) == [[0], [1], [2]]


def test_a_much_used_function_does_not_join_everything():
    groups = related([changed("a.py", "def refund():"), *(changed(f"{n}.py", "refund()") for n in range(30))])
    assert max(map(len, groups)) == 8
    assert sorted(index for group in groups for index in group) == list(range(31))
