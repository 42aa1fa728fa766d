"""Where the real Gitea needs more care than the contract shows."""

import pytest

from bot.errors import Refused
from bot.forges.markdown import marker
from bot.forges.types import Comment
from tests.forges.conftest import Follower

pytestmark = pytest.mark.slow

REPO = "acme/pay"
CODE = "one = 1\ntwo = 2\n"


@pytest.fixture
def other_settings(gitea):
    return {name.lower(): value for name, value in gitea.env.items()}


@pytest.fixture
def client(forges):
    return forges["gitea"]


@pytest.fixture
def link(gitea, forges):
    for person in ("ada", "grace"):
        gitea.set_role(REPO, person, "write")
    return forges.parse_link(gitea.open_pull(REPO, 1, {"a.py": CODE}))


def finding(number, line=2):
    return Comment("a.py", line, f"Finding {number}\n\n{marker(f'F{number}')}")


def draft(gitea, author, body):
    review = {
        "event": "PENDING",
        "body": "Draft",
        "comments": [{"path": "a.py", "new_position": 1, "body": body}],
    }
    return gitea.api("POST", f"/repos/{REPO}/pulls/1/reviews", review, by=author)["id"]


async def test_a_line_gets_one_finding_so_that_no_answer_reaches_the_wrong_one(client, link):
    first = await client.submit_review(link, None, "", [finding(1), finding(2)])
    second = await client.submit_review(link, None, "", [finding(3)])

    assert [bool(comment) for comment in first.comments + second.comments] == [True, False, False]
    assert sum("**a.py:2**\nFinding" in comment.body for comment in await client.own_comments(link)) == 2


async def test_a_finding_on_new_code_at_an_old_findings_line_has_its_own_thread(gitea, client, link):
    [old] = (await client.submit_review(link, None, "", [finding(1)])).comments
    gitea.push(REPO, 1, {"a.py": CODE.replace("two = 2", "pair = 2")})
    [new] = (await client.submit_review(link, None, "", [finding(2)])).comments
    gitea.reply(gitea.comments(REPO, 1)[-1], "reject")

    assert [(t.id, len(t.comments)) for t in await client.threads(link)] == [(old.thread, 1), (new.thread, 2)]


async def test_an_answer_about_code_that_is_gone_links_to_it_from_below(gitea, client, link):
    [old] = (await client.submit_review(link, None, "", [finding(1)])).comments
    gitea.push(REPO, 1, {"a.py": CODE.replace("two = 2", "pair = 2")})
    answer = await client.reply(link, old.thread, "Fixed.")

    assert (answer.path, answer.body) == (None, f"On [a.py:2]({old.url}):\n\nFixed.")


async def test_a_push_does_not_bring_an_old_comment_round_again(gitea, client, link):
    news = Follower(client).comments
    await news()
    gitea.comment(REPO, 1, "@precedent forget M1", path="a.py", line=2)
    assert len(await news()) == 1
    gitea.push(REPO, 1, {"a.py": "other = 1\n"})
    assert await news() == ()


async def test_a_draft_is_heard_only_once_it_is_submitted(gitea, client, link):
    news = Follower(client).comments
    await news()
    review = draft(gitea, "grace", "Why 1?")
    assert await news() == ()
    gitea.api(
        "POST", f"/repos/{REPO}/pulls/1/reviews/{review}", {"event": "COMMENT", "body": "Done"}, by="grace"
    )
    assert sorted(comment.body for comment in await news()) == ["Done", "Why 1?"]


async def test_the_draft_of_the_tokens_owner_is_never_published(gitea, client, link):
    draft(gitea, gitea.login, "Half a thought")
    await client.submit_review(link, None, "", [finding(1)])

    [posted] = await client.comments(link)
    assert "Finding 1" in posted.body and not posted.path


async def test_what_a_failed_review_left_as_a_draft_is_not_posted_twice(gitea, client, link):
    draft(gitea, gitea.login, finding(1).body)
    await client.submit_review(link, None, "", [finding(1, line=1)])
    assert [(comment.body, comment.line) for comment in await client.comments(link)] == [(finding(1).body, 1)]


async def test_more_reviews_than_fit_a_page_are_all_read(client, link):
    for number in range(52):
        await client.submit_review(link, None, f"Review {number}", [])
    assert len(await client.comments(link)) == 52


async def test_the_probe_names_each_missing_scope(gitea, connect, link):
    token = gitea.new_token(gitea.login, ["read:repository", "read:issue", "read:user"])
    _, ok, detail = (await connect(gitea_token=token).probe([link.repo_url]))[-1]
    assert not ok and "write:repository" in detail and "write:issue" in detail


async def test_a_token_without_an_address_says_what_is_missing(connect, link):
    forges = connect(gitea_url=None)
    assert (await forges.probe())[-1] == (
        "Gitea",
        False,
        "Gitea is not set up. Set GITEA_URL to its address.",
    )
    with pytest.raises(Refused, match="Set GITEA_URL"):
        await forges.fetch(link)
