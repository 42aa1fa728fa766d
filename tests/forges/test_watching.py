import json

import pytest

from bot.errors import Refused
from bot.forges.limits import RateLimited
from tests.fakes.forges.records import FakePull
from tests.forges.conftest import Follower

pytestmark = pytest.mark.slow

REPO = "acme/pay"
FILES = {"a.py": "one = 1\ntwo = 2\nthree = 3\n"}


@pytest.fixture
def link(forge, forges):
    return forges.parse_link(forge.open_pull(REPO, 1, FILES, title="Count"))


async def test_the_first_poll_gives_what_is_open_with_its_facts(forge, client, link):
    forge.open_pull(REPO, 2, FILES, author="renovate[bot]", draft=True, labels=["no-review"], fork=True)
    forge.open_pull(REPO, 3, FILES, state="closed")
    plain, odd = await Follower(client).pulls()

    assert (plain.link, plain.title, plain.sha, plain.base_branch) == (
        link,
        "Count",
        forge.sha(REPO, 1),
        "main",
    )
    assert [(p.author.login, p.author.is_bot, p.draft, p.labels, p.from_fork) for p in (plain, odd)] == [
        ("ada", False, False, (), False),
        ("renovate[bot]", True, True, ("no-review",), True),
    ]
    assert await client.pull_request(link) == plain


def copy_pull(forge, number):
    """Many pull requests, without running git for each."""
    first = forge.pull(REPO, 1)
    forge.repos[REPO].pulls[number] = FakePull(
        number, first.author, forge.now(), forge.now(), versions=first.versions
    )
    forge.update_pull(REPO, number)


@pytest.mark.parametrize("gap", [0, 20, 3600])
async def test_new_comments_are_heard_once_with_their_threads(forge, client, link, clock, gap):
    first = forge.comment(REPO, 1, "Before the watch", path="a.py", line=2)
    news = Follower(client).comments
    assert await news() == ()

    clock.pass_time(gap)
    forge.reply(first, "reject this, use ghp_" + "a1B2" * 9, author="ada")
    [reply] = await news()
    [thread] = await client.threads(link)
    assert (reply.link, reply.author.login, reply.path, reply.line) == (link, "ada", "a.py", 2)
    assert (reply.thread, reply.reply_to, reply) == (thread.id, thread.comments[0].id, thread.comments[1])
    assert "ghp_" not in reply.body

    clock.pass_time(gap)
    forge.comment(REPO, 1, "Deployed", author="ci[bot]")
    ours = await client.add_comment(link, "Ours")
    assert [(c.body, c.author.is_bot) for c in await news()] == [("Deployed", True), ("Ours", False)]
    assert ours.author == await client.identity(REPO)
    assert await news() == ()


async def test_a_spent_quota_is_left_alone_until_it_returns(github, forges, clock):
    github.open_pull(REPO, 1, FILES)
    github.quota = 0
    for _ in range(3):
        with pytest.raises(RateLimited) as limit:
            await forges["github"].poll(REPO, None, None)
    assert len(github.requests) == 1

    github.quota = 5000
    clock.pass_time((limit.value.until - clock.now()).total_seconds())
    assert len(await Follower(forges["github"]).pulls()) == 1


async def test_a_thread_is_resolved_if_the_token_may(forge, client, link):
    comments = [forge.comment(REPO, 1, "Hm", path="a.py", line=1) for _ in range(52)]
    forge.resolve(comments[0], by="ada")
    theirs, *_, kept, fixed = await client.threads(link)

    assert await client.resolve(link, fixed.id) and await client.resolve(link, theirs.id)
    assert not await client.resolve(link, "1")
    forge.set_role(REPO, forge.login, "triage")
    assert not await client.resolve(link, kept.id)
    assert [c.resolved_by.login for c in comments if c.resolved_by] == ["ada", forge.login]


async def test_the_history_resumes_after_a_restart_with_no_gap_or_repeat(forge, client, connect, link):
    for number in range(2, 25):
        copy_pull(forge, number)
        for index in range(5):
            forge.comment(REPO, number, f"{number}.{index}", path="a.py", line=1)
    first = await client.review_comments(REPO, None)
    copy_pull(forge, 25)
    forge.comment(REPO, 25, "Newer", path="a.py", line=1)
    rest = await connect()[link.forge].review_comments(REPO, first.cursor)

    expected = [f"{number}.{index}" for number in range(2, 25) for index in range(5)][::-1]
    assert ([comment.body for comment in first.comments + rest.comments], rest.cursor) == (expected, None)


async def test_a_public_history_on_github_needs_no_token(github, connect):
    github.open_pull(REPO, 1, FILES)
    for line in (1, 2):
        github.comment(REPO, 1, "Hm", path="a.py", line=line)
    github.push(REPO, 1, {"a.py": "one = 1\n"})
    page = await connect(github_token=None)["github"].review_comments(REPO, None)
    assert [comment.acted_on for comment in page.comments] == [True, False]


async def test_a_public_history_on_gitlab_asks_for_a_token_without_calling_it_private(gitlab, connect):
    gitlab.open_pull(REPO, 1, FILES)
    gitlab.comment(REPO, 1, "Hm", path="a.py", line=1)
    with pytest.raises(Refused, match="even on a public project"):
        await connect(gitlab_token=None)["gitlab"].review_comments(REPO, None)


async def test_a_history_whose_pages_and_queries_time_out_is_still_read_to_its_end(github, forges):
    github.description = None
    github.open_pull(REPO, 1, FILES)
    for number in range(2, 113):
        copy_pull(github, number)
        github.resolve(github.comment(REPO, number, f"On {number}", path="a.py", line=1))
    github.largest_page = 20
    first = await forges["github"].review_comments(REPO, None)
    github.most_threads = 0
    rest = await forges["github"].review_comments(REPO, first.cursor)

    assert [c.body for c in first.comments + rest.comments] == [f"On {n}" for n in range(112, 1, -1)]
    assert ({c.acted_on for c in first.comments}, rest.cursor) == ({True}, None)


async def test_an_idle_poll_asks_for_each_list_once_and_costs_no_quota(forge, github, client, link, clock):
    forge.comment(REPO, 1, "Hello")
    # GitLab's times can be a minute behind.
    clock.pass_time(5 if forge is github else 65)
    follower = Follower(client)
    await follower.news()
    forge.requests.clear()
    used, cursors = github.quota_used, follower.cursors
    await follower.news()

    assert [request.status for request in forge.requests] == [304] * (3 if forge is github else 1)
    assert (follower.cursors, github.quota_used) == (cursors, used)


async def test_all_that_happened_while_the_bot_was_down_is_caught_up(forge, client, connect, link, clock):
    before = await Follower(client).news()
    for number in range(2, 35):
        clock.pass_time(600)
        copy_pull(forge, number)
        forge.comment(REPO, number, f"On {number}")
    news = await connect()[link.forge].poll(REPO, before.pulls_cursor, before.comments_cursor)

    assert [int(pull.link.ref) for pull in news.pulls] == [*range(2, 35)]
    assert [comment.body for comment in news.comments] == [f"On {number}" for number in range(2, 35)]


async def test_a_comment_on_an_issue_is_not_heard(github, forges):
    github.repo(REPO)
    news = Follower(forges["github"]).comments
    await news()
    pages = [f"https://github.com/{REPO}/{kind}/5#issuecomment-1" for kind in ("issues", "pull")]
    entries = [
        {"id": n, "html_url": page, "updated_at": "2026-01-02T00:00:00Z"} for n, page in enumerate(pages)
    ]
    github.fail_next(200, body=json.dumps(entries), path="/issues/comments")
    assert [comment.url for comment in await news()] == pages[1:]


async def test_comments_that_cannot_be_read_hold_up_no_push_and_come_later(forge, client, link):
    follower = Follower(client)
    await follower.news()
    forge.comment(REPO, 1, "Hello")
    sha = forge.push(REPO, 1, {"b.py": "x = 1\n"})
    forge.fail_next(502, path="/discussions" if link.forge == "gitlab" else "/pulls/comments", times=5)
    news = await follower.news()
    assert ([pull.sha for pull in news.pulls], news.comments) == ([sha], ())
    assert "status 502" in news.fault and "TOKEN" not in news.fault

    news = await follower.news()
    assert (news.pulls, [comment.body for comment in news.comments], news.fault) == ((), ["Hello"], None)


async def test_a_cursor_from_the_last_release_brings_nothing_old_again(forge, client, link, clock):
    forge.comment(REPO, 1, "@precedent forget M1")
    forge.submit_review(REPO, 1, "@precedent forget M2")
    old = {"etag": "", "newest": clock.now().timestamp(), "seen": {}}
    follower = Follower(client)
    follower.cursors = json.dumps([old]), json.dumps([old, old])
    clock.pass_time(30)
    forge.comment(REPO, 1, "New")
    assert [comment.body for comment in await follower.comments()] == ["New"]


@pytest.mark.parametrize("cursor", ["{", "[]", "7", '[{"x": 1}]'])
async def test_a_damaged_cursor_is_refused(client, cursor):
    for read in (client.poll(REPO, cursor, cursor), client.review_comments(REPO, cursor)):
        with pytest.raises(Refused, match="damaged"):
            await read
