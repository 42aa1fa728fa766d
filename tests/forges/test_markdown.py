import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.forges.markdown import code_block, escape, marker, postable, redacted


@pytest.mark.parametrize(
    "text",
    [
        "ping @octocat and @acme/team, &#64;octocat",
        "fixes #12, acme/pay#13 and GH-14",
        "/merge\n/approve\r/close\n  /label ~bug\n::include{file=a.md}",
        'see !12, &3, $4, %5, ~bug, ~"to do", %"v 1", [issue:6], *iteration:7 and {+new+}',
        "<img src=x> <!-- hidden --> <details>",
        "![a](https://example.invalid/a.png) [b](//example.invalid) www.example.invalid a@example.invalid",
        "# Title\n- item\n1. item\n> quote\n    code\n```\n@octocat\n===\n[x]: /url",
        "`` `@octocat` ` \\`<b>` **bold** _it_ `[a](b)`",
    ],
)
def test_untrusted_text_is_shown_as_it_is_and_does_nothing(text):
    [_, inline, _] = MarkdownIt().parse(escape(text))
    kinds = {child.type for child in inline.children}
    shown = "".join(child.content if child.type != "softbreak" else "\n" for child in inline.children)

    assert kinds <= {"text", "softbreak", "code_inline"}
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|[!&$%~][\w\"]|\[issue|\{\+", shown)
    assert not re.search(r"^[ \t]*[/:]", escape(text), re.M)
    assert re.sub(r"[\u2060`\s]", "", shown) == re.sub(r"[`\s]", "", text)


def test_simple_code_stays_code():
    assert escape("Call `retry_once(key)` first.") == "Call `retry_once(key)` first."


@given(st.lists(st.sampled_from(["`", "```", "````", "~~~", "\n", "\r", "\t", " ", "/merge", "@a", "x"])))
def test_no_code_can_leave_its_fence_or_start_a_line_with_a_command(pieces):
    code = "".join(pieces)
    body = postable(f"Why:\n\n{code_block(code, 'suggestion')}")
    [_, _, _, fence] = MarkdownIt().parse(body)

    lines = re.sub(r"\r\n?", "\n", code)
    assert (fence.info, fence.content) == ("suggestion", lines and lines.removesuffix("\n") + "\n")
    assert not re.search(r"^/", body, re.M)


def test_a_marker_survives_cutting_and_redaction():
    token = "ghp_" + "a1B2" * 9
    mark = marker("token=9fK2xQ7bLm4Zp8Rt3Vw6")
    body = redacted(postable(f"{token} {'word ' * 20_000}{mark}"))

    assert len(body) < 65_536 and body.endswith(mark) and token not in body
