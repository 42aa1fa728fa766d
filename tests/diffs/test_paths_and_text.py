import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.diffs.languages import language_of, without_comment
from bot.diffs.paths import TEST_PATHS, are_test_paths, is_test
from bot.diffs.read import read_diff
from bot.memory.records import Scope
from bot.text import decode, without_controls

TESTS = """
    conftest.py app/conftest.py e2e/login.ts web/cypress/support/commands.js src/cart.cy.ts src/FooTest.java
    Shop.Tests/Cart.cs ShopTests/Cart.swift pkg/cart_test.go src/cart.test.tsx src/app.e2e-spec.ts
    lib/cart_spec.rb shop/tests.py test_cart.py src/__tests__/cart.js app/src/androidTest/Cart.kt
"""
OTHERS = "src/latest.py contest/main.go src/Contest.java api/PodSpec.java openapi_spec.py src/testimony.ts"


@pytest.mark.parametrize("path", [*TESTS.split(), *OTHERS.split()])
def test_a_scope_for_tests_and_a_check_for_tests_reach_the_same_files(path):
    wanted = path in TESTS.split()
    assert is_test(path) == wanted
    assert Scope(paths=TEST_PATHS).covers_file(path, language_of(path)) == wanted


def test_the_scope_that_earlier_releases_stored_for_tests_is_still_known():
    stored = "**/tests/** **/test/** **/__tests__/** **/spec/** test_* *_test.* *.test.* *.spec.*"
    assert are_test_paths(stored.split())
    assert not are_test_paths(["**/tests/**"])


def test_a_makefile_has_hash_comments():
    assert without_comment("CC = gcc # the default", language_of("Makefile")).strip() == "CC = gcc"


@given(
    st.sampled_from(
        ["", "# coding: latin-1\n", '<meta charset="shift_jis">\\', "BMI = ", "\x1b[31m", "+AGE-"]
    ),
    st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")),
)
def test_valid_utf8_is_never_misread(start, text):
    assert decode((start + text).encode()) == start + text


def test_each_file_of_a_diff_keeps_its_own_encoding():
    comments = {
        "utf-8": "# 潮汐 → café",
        "cp1252": "# tarif d'été, près du café",
        "cp932": "# 金額は整数で保存する",
    }
    form = "diff --git a/{0}.py b/{0}.py\n--- a/{0}.py\n+++ b/{0}.py\n@@ -0,0 +1 @@\n+{1}\n"
    diff = b"".join(form.format(name, text).encode(name) for name, text in comments.items())
    assert [line.text for file in read_diff(diff).files for line in file.added()] == [*comments.values()]


def test_shown_text_cannot_drive_a_terminal_or_reorder_a_line():
    assert without_controls("a\x1b\x9b\u202e\ud800\r\tb\n") == "a\tb\n"
