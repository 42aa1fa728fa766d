import pytest

from bot.errors import Refused, Unavailable
from bot.forges.limits import RateLimited
from bot.forges.markdown import escape, marker
from bot.forges.types import Comment

pytestmark = pytest.mark.slow

MARKER = marker("R7")
REPO = "acme/pay"
OLD = "".join(f"v{number} = {number}\n" for number in range(1, 41))
# Two hunks: lines 2 to 9 and 28 to 34 of the new file.
NEW = OLD.replace("v5 = 5\n", "five = 5\nsix = 6\n").replace("v30 = 30\n", "thirty = 30\n")


@pytest.fixture
def link(forge, forges):
    return forges.parse_link(forge.set_pull(REPO, 7, before={"a.py": OLD}, after={"a.py": NEW}))


def inline(forge):
    return [(c.side, c.start_line, c.line, c.body) for c in forge.comments(REPO, 7) if c.path]


async def test_a_replacement_can_be_committed_only_on_exactly_its_lines(forge, gitlab, client, link):
    comments = [
        Comment("a.py", 6, "Both", start_line=5, replacement="five, six = 5, 6\n"),
        Comment("a.py", 6, "Delete", start_line=5, replacement=""),
        Comment("a.py", 5, "Removed", side="old", replacement="v5 = 5"),
        Comment("a.py", 31, "Two hunks", start_line=5, replacement="pass"),
    ]
    await client.submit_review(link, None, MARKER, comments)

    fence = "```suggestion:-1+0" if forge is gitlab else "```suggestion"
    assert inline(forge) == [
        ("new", 5, 6, f"Both\n\n{fence}\nfive, six = 5, 6\n```"),
        ("new", 5, 6, f"Delete\n\n{fence}\n```"),
        ("old", None, 5, "Removed\n\n```\nv5 = 5\n```"),
        ("new", None, 31, "Two hunks\n\n```\npass\n```"),
    ]


@pytest.mark.parametrize("force", [False, True])
async def test_a_push_since_the_review_loses_no_finding(forge, github, client, link, force):
    sha = forge.sha(REPO, 7)
    forge.push(REPO, 7, {"a.py": OLD + "end = 1\n"}, force=force)
    review = await client.submit_review(link, sha, MARKER, [Comment("a.py", 5, "Why five?")])

    assert sum("Why five?" in comment.body for comment in await client.own_comments(link)) == 1
    assert bool(review.comments[0]) != (force and forge is github)


@pytest.mark.parametrize("status", [502, None])
@pytest.mark.parametrize("handled", [True, False])
async def test_a_post_that_failed_is_finished_with_nothing_twice(
    forge, forges, client, link, handled, status
):
    comments = [Comment("a.py", 5, "One"), Comment("a.py", 6, "Two")]
    forge.fail_next(status, method="POST", handled=handled)
    with pytest.raises(Unavailable):
        await forges.post_review(link, None, MARKER, comments)
    if not await forges.find_review(link, MARKER):
        await forges.post_review(link, None, MARKER, comments)

    assert sorted(comment.body for comment in await client.own_comments(link)) == [MARKER, "One", "Two"]


async def test_our_marker_is_found_among_many_comments_and_a_copy_of_it_is_not(forge, forges, link):
    for _ in range(105):
        forge.comment(REPO, 7, MARKER, author="mallory")
    assert await forges.find_review(link, MARKER) is None
    comment = await forges[link.forge].add_comment(link, MARKER)
    assert await forges.find_review(link, MARKER) == comment.url


async def test_a_draft_review_of_the_tokens_owner_stops_neither_a_post_nor_a_reply(github, forges):
    link = forges.parse_link(github.open_pull(REPO, 7, {"a.py": NEW}))
    asked = github.comment(REPO, 7, "Why?", path="a.py", line=1)
    github.start_review(REPO, 7)
    url = await forges.post_review(link, None, MARKER, [Comment("a.py", 2, "Why 2?")])
    await forges["github"].reply(link, str(asked.id), "Because.")

    review, reply = github.comments(REPO, 7, by=github.login)
    assert "**a.py:2**\nWhy 2?" in review.body and await forges.find_review(link, MARKER) == url
    assert f"#discussion_r{asked.id}" in reply.body and reply.body.endswith("Because.")


async def test_a_post_waits_for_a_diff_that_gitlab_is_still_making(gitlab, forges):
    gitlab.diff_seconds = 3
    link = forges.parse_link(gitlab.open_pull(REPO, 7, {"a.py": NEW}))
    await forges.post_review(link, gitlab.sha(REPO, 7), MARKER, [Comment("a.py", 2, "Why 2?")])
    assert inline(gitlab) == [("new", None, 2, "Why 2?")]


async def test_no_text_runs_a_quick_action(gitlab, forges):
    link = forges.parse_link(gitlab.open_pull(REPO, 7, {"a.py": NEW}))
    comment = Comment("a.py", 1, escape("/approve"), replacement='"""\n```\n/merge\n"""')
    review = await forges["gitlab"].submit_review(link, None, "Unescaped\r/close", [comment])
    await forges["gitlab"].reply(link, review.comments[0].thread, "/lock")

    assert (len(gitlab.comments(REPO, 7)), gitlab.quick_actions) == (3, [])


async def test_a_status_joins_the_merge_requests_own_pipeline_though_gitlab_is_busy(gitlab, forges):
    link, sha = forges.parse_link(gitlab.open_pull(REPO, 7, {"a.py": NEW})), gitlab.sha(REPO, 7)
    own = gitlab.run_pipeline(REPO, 7)
    gitlab.run_pipeline(REPO, 7, source="push", head=False)
    gitlab.fail_next(409, path="/statuses", times=2)

    assert await forges["gitlab"].set_status(link, sha, "failure", "1 finding")
    assert gitlab.status(REPO, sha)["pipeline"] == own["id"]


async def test_a_status_never_takes_the_place_of_a_merged_results_pipeline(gitlab, forges):
    link, sha = forges.parse_link(gitlab.open_pull(REPO, 7, {"a.py": NEW})), gitlab.sha(REPO, 7)
    own = gitlab.run_pipeline(REPO, 7, merged_results=True)

    assert not await forges["gitlab"].set_status(link, sha, "success", "No findings")
    assert (gitlab.status(REPO, sha), gitlab.pull(REPO, 7).pipeline) == (None, own)


async def test_a_project_without_ci_gets_a_status_after_each_push(gitlab, forges):
    link = forges.parse_link(gitlab.open_pull(REPO, 7, {"a.py": NEW}))
    for text in ("one", "two"):
        sha = gitlab.push(REPO, 7, {"b.py": text})
        assert await forges["gitlab"].set_status(link, sha, "success", "No findings")
        assert gitlab.status(REPO, sha)["pipeline"] == gitlab.pull(REPO, 7).pipeline["id"]


async def test_a_burst_of_writes_stays_inside_the_limits(forge, client, link):
    forge.description = None
    for number in range(85):
        await client.add_comment(link, f"Comment {number}")
    assert (len(forge.comments(REPO, 7)), forge.limited) == (85, 0)


async def test_the_hours_writes_end_before_github_ends_them(github, forges, clock):
    link = forges.parse_link(github.open_pull(REPO, 7, {"a.py": NEW}))
    github.description, start = None, clock.now()
    with pytest.raises(RateLimited) as limit:
        for _ in range(13):
            await forges.post_review(link, None, MARKER, [Comment("a.py", 1, "One")] * 39)

    assert (len(github.reviews), (limit.value.until - start).total_seconds()) == (12, 3600)


async def test_a_limit_that_another_process_used_up_is_waited_out(forge, client, link):
    forge.write_limits = [(1, 30)]
    await client.add_comment(link, "One")
    await client.add_comment(link, "Two")
    assert ([comment.body for comment in forge.comments(REPO, 7)], forge.limited) == (["One", "Two"], 1)


async def test_a_review_that_came_too_quickly_is_not_taken_for_an_invalid_one(github, forges):
    link = forges.parse_link(github.open_pull(REPO, 7, {"a.py": NEW}))
    github.fail_next(422, body='{"errors": ["was submitted too quickly"]}')
    await forges.post_review(link, None, MARKER, [Comment("a.py", 2, "Why 2?")])
    assert inline(github) == [("new", None, 2, "Why 2?")]


async def test_posting_says_what_it_needs(forge, connect, forges, link):
    with pytest.raises(Refused, match=r"Set GIT\w+_TOKEN"):
        await connect(github_token=None, gitlab_token=None).post_review(link, None, "Fine.", [])
    forge.update_pull(REPO, 7, locked=True)
    with pytest.raises(Refused, match="not locked"):
        await forges.post_review(link, None, "Fine.", [])
    assert forge.reviews == forge.comments(REPO, 7) == []
