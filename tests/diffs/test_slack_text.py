import pytest

from bot.diffs.read import read_diff
from bot.diffs.slack_text import message_text, shared_text, unwrap

PULL = "https://github.com/acme/pay/pull/412"


def rich(*elements):
    return [{"type": "rich_text", "elements": list(elements)}]


def part(kind, *elements, **more):
    elements = [{"type": "text", "text": item} if isinstance(item, str) else item for item in elements]
    return {"type": f"rich_text_{kind}", "elements": elements, **more}


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("a &lt; b &amp;&amp; c &gt; d", "a < b && c > d"),
        ("&amp;lt; &quot;", "&lt; &quot;"),
        ("&lt;https://example.invalid&gt;", "<https://example.invalid>"),
        ("<http://main.py|main.py> <mailto:a@b.invalid|a@b.invalid>", "main.py a@b.invalid"),
        ("<https://example.invalid/?a=1&amp;b=2>", "https://example.invalid/?a=1&b=2"),
        ("<https://example.invalid/1|my change>", "my change (https://example.invalid/1)"),
        ("teach <mailto:me@example.com|me@example.com> is ours", "teach me@example.com is ours"),
        (
            "<mailto:me@example.com> <mailto:a%2Bb@example.com|A+b@example.com>",
            "me@example.com A+b@example.com",
        ),
        ("<mailto:git@example.com|git@example.com>:acme/pay.git", "git@example.com:acme/pay.git"),
        ("<mailto:me@example.com|write to me>", "write to me (me@example.com)"),
        (
            "<http://xn--mare-dpa.invalid/%C3%A9|marée.invalid/é> <tel:5550100|555-0100>",
            "marée.invalid/é 555-0100",
        ),
        ("<@U123|ann> <#C123|pay> <!here>", "<@U123> #pay @here"),
    ],
)
def test_text_comes_back_as_it_was_typed(sent, typed):
    assert unwrap(sent) == message_text(sent, None) == message_text(sent, [{"type": "divider"}]) == typed


def test_blocks_are_preferred_and_code_comes_back_fenced():
    link = {"type": "link", "url": "http://main.py", "text": "main.py"}
    blocks = rich(
        part("section", {"type": "user", "user_id": "U123"}, " see ", {"type": "emoji", "unicode": "1f440"}),
        part("preformatted", "open('", link, "') < 1"),
        part("section", {"type": "text", "text": "f()", "style": {"code": True}}),
    )
    assert message_text("summary", blocks) == "<@U123> see 👀\n```\nopen('main.py') < 1\n```\n`f()`"


def test_removed_lines_that_slack_made_into_a_list_get_their_marker_back():
    blocks = rich(
        part("section", "@@ -4 +4 @@\n"),
        part("list", part("section", "   x = 1"), style="bullet"),
        part("section", "+    x = 2"),
    )
    [file] = read_diff(message_text("", blocks)).files
    assert [(line.mark, line.text) for line in file.lines()] == [("-", "    x = 1"), ("+", "    x = 2")]


@pytest.mark.parametrize("kind", ["attachment_mention", "work_object_mention", "link"])
def test_a_link_shown_as_a_chip_keeps_its_address(kind):
    blocks = rich(part("section", {"type": kind, "url": PULL, "text": "Fix refunds"}))
    assert message_text("", blocks) == f"Fix refunds ({PULL})"


@pytest.mark.parametrize(
    "shown",
    [
        {"attachments": [{"title": f"<{PULL}|#412 Fix refunds>", "fallback": "Pull request opened"}]},
        {"attachments": [{"title": "Fix refunds", "title_link": PULL, "text": None}]},
        {"attachments": [{"text": f"<{PULL}>"}]},
        {"attachments": [{"fallback": PULL}]},
        {
            "attachments": [
                {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": f"<{PULL}|Fix>"}}]}
            ]
        },
        {"blocks": [{"type": "section", "fields": [{"type": "mrkdwn", "text": f"*PR* <{PULL}|Fix>"}]}]},
        {
            "blocks": [
                {"type": "actions", "elements": [{"type": "button", "text": {"text": "Open"}, "url": PULL}]}
            ]
        },
    ],
)
def test_an_apps_notification_yields_its_link(shown):
    assert shared_text({"text": "", **shown}).count(PULL) == 1


def test_a_persons_message_is_shared_once_and_as_typed():
    message = {"text": "```a &lt; b```", "blocks": rich(part("preformatted", "a < b"))}
    assert shared_text(message) == "```\na < b\n```"


def test_a_code_block_may_hold_fences_of_its_own():
    blocks = rich(part("preformatted", "--- a/a.md\n+++ b/a.md\n@@ -0,0 +1,2 @@\n+```\n+```"))
    [file] = read_diff(message_text("", blocks)).files
    assert [line.text for line in file.added()] == ["```", "```"]
