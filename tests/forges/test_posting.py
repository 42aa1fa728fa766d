import re

import pytest
from markdown_it import MarkdownIt

from bot.errors import Refused, Unavailable
from bot.forges.markdown import github_text
from bot.forges.types import Comment

MARKER = "<!-- precedent:R7 -->"


@pytest.fixture
def link(github, forges):
    return forges.parse_link(github.set_pull("acme/pay", 412, after={"a.py": "x = 1\ny = 2\n"}))


async def test_findings_are_posted_as_one_review_on_their_lines(github, forges, link):
    sha = github.sha("acme/pay", 412)
    url = await forges.post_review(link, sha, "Two things.", [Comment("a.py", 2, "Why 2?")])

    [review] = github.reviews
    assert (review["event"], review["commit_id"], review["html_url"]) == ("COMMENT", sha, url)
    assert review["comments"] == [{"path": "a.py", "line": 2, "side": "RIGHT", "body": "Why 2?"}]


async def test_a_line_outside_the_diff_moves_the_comments_to_the_body(github, forges, link):
    await forges.post_review(link, None, MARKER, [Comment("a.py", 2, "Near"), Comment("a.py", 99, "Far")])

    [review] = github.reviews
    assert review["comments"] == []
    assert review["body"] == f"{MARKER}\n\n**a.py:2**\nNear\n\n**a.py:99**\nFar"


async def test_a_very_long_review_is_cut_to_fit_and_keeps_its_marker(forges, link):
    url = await forges.post_review(link, None, MARKER, [Comment("a.py", None, "x" * 1000)] * 100)
    assert await forges.find_review(link, MARKER) == url


async def test_a_post_whose_reply_was_lost_is_found_and_not_repeated(github, forges, link):
    assert await forges.find_review(link, MARKER) is None
    await forges.post_review(link, None, "Earlier.", [])
    github.reviews *= 120
    github.fail_next(502, method="POST", handled=True)
    with pytest.raises(Unavailable):
        await forges.post_review(link, None, MARKER, [])

    assert len(github.reviews) == 121
    assert await forges.find_review(link, MARKER) == github.reviews[-1]["html_url"]


async def test_a_draft_review_of_the_tokens_owner_does_not_stop_a_post(github, forges, link):
    github.start_review("acme/pay", 412)
    url = await forges.post_review(link, None, MARKER, [Comment("a.py", 2, "Why 2?")])

    [comment] = github.comments("acme/pay", 412)
    assert "**a.py:2**\nWhy 2?" in comment.body
    assert await forges.find_review(link, MARKER) == url


async def test_a_review_follows_a_renamed_repository(github, forges, link):
    github.rename("acme/pay", "acme/payments")
    assert "acme/payments" in await forges.post_review(link, None, "Fine.", [])


async def test_posting_says_what_it_needs(github, connect, forges, link):
    with pytest.raises(Refused, match="Set GITHUB_TOKEN"):
        await connect(github_token=None).post_review(link, None, "Fine.", [])
    with pytest.raises(Refused, match="Only a GitHub pull request"):
        await forges.post_review(forges.parse_link("acme/pay!1"), None, "Fine.", [])
    github.fail_next(403)
    with pytest.raises(Refused, match="may write to pull requests"):
        await forges.post_review(link, None, "Fine.", [])
    assert github.reviews == []


@pytest.mark.parametrize(
    "text",
    [
        "ping @octocat and @acme/team, &#64;octocat",
        "fixes #12, acme/pay#13 and GH-14",
        "<img src=x> <!-- hidden --> <details>",
        "![a](https://example.invalid/a.png) [b](//example.invalid) www.example.invalid a@example.invalid",
        "# Title\n- item\n1. item\n> quote\n    code\n```\n@octocat\n===\n[x]: /url",
        "`` `@octocat` ` \\`<b>` **bold** _it_ `[a](b)`",
    ],
)
def test_untrusted_text_is_shown_as_it_is_and_does_nothing(text):
    [_, inline, _] = MarkdownIt().parse(github_text(text))
    kinds = {child.type for child in inline.children}
    shown = "".join(child.content if child.type != "softbreak" else "\n" for child in inline.children)

    assert kinds <= {"text", "softbreak", "code_inline"}
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.", shown)
    assert re.sub(r"[\u2060`\s]", "", shown) == re.sub(r"[`\s]", "", text)


def test_simple_code_stays_code():
    assert github_text("Call `retry_once(key)` first.") == "Call `retry_once(key)` first."
