import json

import pytest

from bot.errors import Refused, Unavailable
from bot.forges.limits import RateLimited
from tests.fakes.forges.records import FakePull

pytestmark = pytest.mark.slow

REPO = "acme/pay"
FILES = {"a.py": "one = 1\ntwo = 2\nthree = 3\n"}


@pytest.fixture
def link(forge, forges):
    return forges.parse_link(forge.open_pull(REPO, 1, FILES, title="Count"))


def follow(poll):
    """Each call gives what is new since the last."""
    cursor = None

    async def news():
        nonlocal cursor
        polled = await poll(REPO, cursor)
        cursor = polled.cursor
        return polled.items

    return news


async def test_the_first_poll_gives_what_is_open_with_its_facts(forge, client, link):
    forge.open_pull(REPO, 2, FILES, author="renovate[bot]", draft=True, labels=["no-review"], fork=True)
    forge.open_pull(REPO, 3, FILES, state="closed")
    plain, odd = (await client.poll_pulls(REPO, None)).items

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


@pytest.mark.parametrize("gap", [0, 3600])
async def test_each_step_of_a_pull_requests_life_is_seen_once(forge, client, link, clock, gap):
    news = follow(client.poll_pulls)
    await news()
    steps = [
        (lambda: forge.push(REPO, 1, {"b.py": "x = 1\n"}), "open", False),
        (lambda: forge.push(REPO, 1, {}, force=True), "open", False),
        (lambda: forge.update_pull(REPO, 1, draft=True), "open", True),
        (lambda: forge.update_pull(REPO, 1, draft=False), "open", False),
        (lambda: forge.update_pull(REPO, 1, state="closed"), "closed", False),
        (lambda: forge.merge(REPO, 1), "merged", False),
    ]
    for act, state, draft in steps:
        clock.pass_time(gap)
        act()
        assert [(p.sha, p.state, p.draft) for p in await news()] == [(forge.sha(REPO, 1), state, draft)]
        assert await news() == ()


async def test_a_retarget_a_rebase_and_a_merge_from_the_base_are_seen_with_their_diffs(forge, client, link):
    stacked = client.pull_link(REPO, 2)
    forge.open_pull(REPO, 2, {"b.py": "x = 1\n"}, base=forge.pull(REPO, 1).branch)
    forge.merge(REPO, 1)
    news = follow(client.poll_pulls)
    await news()

    async def seen():
        [pull] = await news()
        return pull.base_branch, pull.sha, [file.path for file in (await client.fetch(stacked)).diff.files]

    sha = forge.sha(REPO, 2)
    forge.retarget(REPO, 2, "main")
    assert await seen() == ("main", sha, ["a.py", "b.py"])
    sha = forge.rebase(REPO, 2)
    assert await seen() == ("main", sha, ["b.py"])
    forge.commit_to(REPO, "main", {"c.py": "y = 1\n"})
    sha = forge.merge_base_in(REPO, 2)
    assert await seen() == ("main", sha, ["b.py"])


async def test_an_idle_poll_costs_no_quota_and_leaves_the_cursor_alone(forge, github, client, link):
    forge.comment(REPO, 1, "Hello")
    polls = (client.poll_pulls, client.poll_comments)
    cursors = [(await poll(REPO, None)).cursor for poll in polls]
    forge.requests.clear()
    used = github.quota_used

    assert [(await poll(REPO, cursor)).cursor for poll, cursor in zip(polls, cursors, strict=True)] == cursors
    assert ({request.status for request in forge.requests}, github.quota_used) == ({304}, used)


async def test_all_that_happened_while_the_bot_was_down_is_caught_up(forge, client, connect, link, clock):
    pulls, comments = (await client.poll_pulls(REPO, None)), (await client.poll_comments(REPO, None))
    for number in range(2, 35):
        clock.pass_time(600)
        copy_pull(forge, number)
        forge.comment(REPO, number, f"On {number}")
    restarted = connect()[link.forge]

    assert [int(p.link.ref) for p in (await restarted.poll_pulls(REPO, pulls.cursor)).items] == [
        *range(2, 35)
    ]
    heard = (await restarted.poll_comments(REPO, comments.cursor)).items
    assert [comment.body for comment in heard] == [f"On {number}" for number in range(2, 35)]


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
    news = follow(client.poll_comments)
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


async def test_a_comment_on_an_issue_is_not_heard(github, forges):
    github.repo(REPO)
    news = follow(forges["github"].poll_comments)
    await news()
    pages = [f"https://github.com/{REPO}/{kind}/5#issuecomment-1" for kind in ("issues", "pull")]
    entries = [
        {"id": n, "html_url": page, "updated_at": "2026-01-02T00:00:00Z"} for n, page in enumerate(pages)
    ]
    github.fail_next(200, body=json.dumps(entries))
    assert [comment.url for comment in await news()] == pages[1:]


async def test_a_failed_poll_loses_nothing(forge, client, link):
    news = follow(client.poll_comments)
    await news()
    forge.comment(REPO, 1, "Hello")
    forge.fail_next(502, path="/discussions" if link.forge == "gitlab" else "/pulls/comments", times=4)
    with pytest.raises(Unavailable):
        await news()
    assert [comment.body for comment in await news()] == ["Hello"]


async def test_a_spent_quota_is_left_alone_until_it_returns(github, forges, clock):
    github.open_pull(REPO, 1, FILES)
    github.quota = 0
    for _ in range(3):
        with pytest.raises(RateLimited) as limit:
            await forges["github"].poll_pulls(REPO, None)
    assert len(github.requests) == 1

    github.quota = 5000
    clock.pass_time((limit.value.until - clock.now()).total_seconds())
    assert len((await forges["github"].poll_pulls(REPO, None)).items) == 1


@pytest.mark.parametrize("cursor", ["{", "[]", "7", '[{"x": 1}]'])
async def test_a_damaged_cursor_is_refused(client, cursor):
    for read in (client.poll_pulls, client.poll_comments, client.review_comments):
        with pytest.raises(Refused, match="damaged"):
            await read(REPO, cursor)


async def test_threads_say_who_resolved_them_why_and_whether_their_lines_changed(forge, github, client, link):
    _, dismissed, _ = (forge.comment(REPO, 1, "Hm", path="a.py", line=line) for line in (1, 2, 3))
    forge.comment(REPO, 1, "No thread")
    forge.resolve(dismissed, by="ada", reason="WONT_FIX")
    forge.push(REPO, 1, {"a.py": "zero = 0\none = 1\ntwo = 2\nthree = 4\n"})
    threads = await client.threads(link)

    assert [(t.resolved, t.resolved_by and t.resolved_by.login, t.outdated) for t in threads] == [
        (False, None, False),
        (True, "ada", False),
        (False, None, True),
    ]
    assert (threads[0].comments[0].line, threads[1].reason) == (2, "wont_fix" if forge is github else None)


@pytest.mark.parametrize("has_reasons", [True, False])
async def test_a_thread_is_resolved_if_the_token_may(forge, client, link, has_reasons):
    forge.resolution_reasons = has_reasons
    comments = [forge.comment(REPO, 1, "Hm", path="a.py", line=1) for _ in range(52)]
    forge.resolve(comments[0], by="ada")
    theirs, *_, kept, fixed = await client.threads(link)

    assert await client.resolve(link, fixed.id) and await client.resolve(link, theirs.id)
    assert not await client.resolve(link, "1")
    forge.set_role(REPO, forge.login, "triage")
    assert not await client.resolve(link, kept.id)
    assert [c.resolved_by.login for c in comments if c.resolved_by] == ["ada", forge.login]


async def test_past_review_comments_come_with_their_code_and_outcome(forge, client, link):
    changed = forge.comment(REPO, 1, "Name it better", path="a.py", line=2)
    forge.reply(changed, "Done", author="ada")
    forge.comment(REPO, 1, "Ignored", path="a.py", line=1, author="lint[bot]")
    forge.resolve(forge.comment(REPO, 1, "Resolved", path="a.py", line=3))
    forge.comment(REPO, 1, "Not on the diff")
    forge.push(REPO, 1, {"a.py": FILES["a.py"].replace("two", "pair")})
    page = await client.review_comments(REPO, None)

    assert [(c.body, c.author.is_bot, c.acted_on) for c in page.comments] == [
        ("Resolved", False, True),
        ("Ignored", True, False),
        ("Done", False, True),
        ("Name it better", False, True),
    ]
    *_, reply, first = page.comments
    assert (first.link, first.path, reply.reply_to, page.cursor) == (link, "a.py", first.id, None)
    assert "+two = 2" in first.hunk and first.url == f"{link.url}#{first.id}"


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
