"""JavaScript under other names, and inside components."""

import pytest

from bot.checks.builtin import builtin_lines, builtin_matches
from bot.checks.by_name.derive import derive_check
from bot.checks.parsing.fragments import unchecked_reason
from bot.checks.taught import matches_code, matches_in_text, taught_matches
from bot.checks.types import Check
from tests.checks.hunks import added, changed

NOW = "Never call `Date.now()`."
FETCH = "Never call `fetch()`; use `api.get()`."


@pytest.mark.parametrize(
    ("rule", "code", "fires"),
    [
        (NOW, "const { now } = Date;\nnow();", True),
        (NOW, "const { parse, now: clock } = Date\nclock()", True),
        (NOW, "const { now = other } = globalThis.Date;\nnow();", True),
        (NOW, "const { Date: { now } } = window;\nnow();", True),
        (NOW, "const D = Date;\nconst { now } = D;\nnow();", True),
        (NOW, "const D = Date\nD.now()", True),
        (NOW, "function f() {\n  const { now } = Date;\n  return now();\n}", True),
        (NOW, "const { now } = timer;\nnow(Date);", False),
        (NOW, "const { now } = Date;\nfunction f(now) { return now(); }", False),
        (
            NOW,
            "function f() { const { now } = Date; }\nfunction g() { const { now } = timer; now(); }",
            False,
        ),
        (
            "Never call `fs.readFileSync()`.",
            "import fs from 'fs';\nconst { readFileSync: r } = fs;\nr(p);",
            True,
        ),
        (FETCH, "self.fetch(url);", True),
        (FETCH, "const { fetch: get } = window;\nget(url);", True),
        (FETCH, "const self = this;\nself.fetch(url);", False),
        (FETCH, "function load(self) { self.fetch(url); }", False),
        (FETCH, "const { fetch } = store;\nfetch(url);", False),
    ],
)
@pytest.mark.parametrize("language", ["javascript", "typescript"])
def test_a_name_is_followed_to_where_it_was_taken_from(language, rule, code, fires):
    assert matches_code(derive_check(rule, language), code) == fires


def test_self_is_no_global_object_in_python():
    assert not matches_code(derive_check("Never use eval", "python"), "self.eval(a)")


COMPONENT = """\
<!-- <script>eval(old)</script> -->
<script type="application/ld+json">{"a": "eval(b)"}</script>
<p>Don't call eval(text) or Date.now()</p>
<script setup lang="ts" generic="T extends Array<string>">
const at: number = Date.now();
eval(code);
</script>
<style>p { color: red }</style>"""


@pytest.mark.parametrize("language", ["vue", "svelte"])
@pytest.mark.parametrize("check", [derive_check(NOW, "typescript"), Check("javascript", "Date.now()")])
@pytest.mark.parametrize("source", [None, COMPONENT])
def test_checks_read_a_components_script_and_not_its_markup(language, check, source):
    file = added(language, COMPONENT, path=f"Basket.{language}", first=1)
    assert [match.line.number for _, match in taught_matches(file, {"M1": check}, source)] == [5]
    assert [(rule.id, match.line.number) for rule, match in builtin_matches(file, source)] == [("js-eval", 6)]
    assert matches_in_text({"M1": check}, file.path, language, COMPONENT) == {"M1": [5]}
    assert builtin_lines(["js-eval"], file.path, language, COMPONENT) == {"js-eval": [6]}


@pytest.mark.parametrize(
    ("hunk", "fires"),
    [
        (" const a = 1;\n+eval(code);\n const b = 2;", True),
        ("+eval(code);\n </script>\n <p>Basket</p>", True),
        (" </script>\n <p>\n+eval(code)", False),
        (" <p>\n+eval(code)\n </p>", False),
    ],
)
def test_a_hunk_alone_shows_whether_it_is_in_the_script_and_markup_never_counts_as_checked(hunk, fires):
    file = changed("vue", hunk, path="Basket.vue")
    assert (bool(builtin_matches(file)), unchecked_reason(file) is None) == (fires, fires)


def test_a_check_of_another_language_leaves_a_component_alone():
    assert not taught_matches(added("vue", COMPONENT, first=1), {"M1": Check("python", "eval($A)")})
