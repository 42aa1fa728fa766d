import subprocess

import pytest
from sqlmodel import delete

from bot.errors import Refused
from bot.learn import importing
from bot.learn.sources import read_path
from bot.memory import editing
from bot.store.pull_tables import PullCommentRow
from bot.watch import posting
from tests.harness.changes import claim, flagging, saying
from tests.harness.office import inside
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO

pytestmark = pytest.mark.slow

RULE = "Refunds above the Zanzibar limit need a second approver."
REFUND = {"a.py": "refund(order)\n"}
WORDS = ["amber", "birch", "cedar", "delta", "ember", "fjord", "grove"]


def seven_findings():
    claims = [
        claim("a.py", n, f"{word} = 1", message=f"Rename {word}{n}x.") for n, word in enumerate(WORDS, 1)
    ]
    return saying(*claims), {"a.py": "".join(f"{word} = 1\n" for word in WORDS)}


async def test_each_push_posts_only_what_is_new_and_a_fix_resolves_its_thread(described, watch):
    site = await watch()
    await site.open(PRINT)
    second = await site.push(EVAL)
    printing, evaluating = site.inline()
    assert (printing.path, printing.line, evaluating.path) == ("app/users.py", 2, "app/sums.py")
    assert second[:7] in site.summary() and "0 recalled" in site.summary()

    third = await site.push(LOGGED)
    [reply] = site.replies(printing)
    assert reply.startswith(f"Fixed in {third[:7]}.")
    assert (bool(printing.resolved_by), bool(evaluating.resolved_by)) == (True, False)
    assert "1 finding" in site.summary() and "1 fixed" in site.summary()
    assert len(site.ours()) == 4

    await site.push(PRINT)
    assert "open again" in site.replies(printing)[-1] and not printing.resolved_by


async def test_a_finding_is_not_called_fixed_unless_its_problem_left_the_code(model, watch):
    site, model.reply = await watch(), flagging("tmp")
    await site.open(EVAL | {"a.py": "tmp = 1\nb = 2\nc = 3\nd = 4\n"})
    model.reply = saying()
    await site.push(
        {"a.py": "tmp = 1\nb = 2\nc = 3\nd = 5\n", "app/sums.py": "def total(f):\n    return eval(f)\n"}
    )
    assert [(site.replies(each), each.resolved_by) for each in site.inline()] == [([], None)] * 2
    assert "2 findings" in site.summary()
    assert "Fixed" not in site.written()


@pytest.mark.parametrize("lost", [0, 1, 2, 3])
async def test_five_go_inline_and_nothing_is_posted_twice_when_a_reply_is_lost(model, host, watch, lost):
    site, (model.reply, files) = await watch(), seven_findings()

    def lose_the_next(_):
        if sum(request.method == "POST" for request in host.requests) == lost:
            host.after_request = None
            host.fail_next(502, method="POST", handled=True)

    host.after_request = lose_the_next
    await site.open(files)
    await site.settle()
    bodies = [comment.body for comment in site.ours()]
    bodies += [review["body"] for review in host.reviews] if host.name == "github" else []
    assert len(site.inline()) == 5
    assert [sum(word in body for body in bodies) for word in WORDS] == [1] * 7
    assert "7 findings" in site.summary()


async def test_a_comment_that_a_crash_left_unrecorded_is_followed_though_its_code_was_fixed_since(watch):
    site = await watch()
    await site.open(PRINT)
    await site.office.ledger.write(lambda db: db.exec(delete(PullCommentRow)))
    sha = await site.push(LOGGED)
    [comment] = site.inline()
    [reply] = site.replies(comment)
    assert reply.startswith(f"Fixed in {sha[:7]}.") and comment.resolved_by


async def test_a_replacement_is_a_suggestion_and_text_stays_text(model, watch):
    site = await watch()
    hostile = "Ask @everyone <img src=x> ![a](http://x.test/a.png)\n/merge"
    model.reply = flagging("tmp", message=hostile, replacement="total = 1")
    await site.open({"a.py": "tmp = 1\n"})
    [comment] = site.inline()
    assert "```suggestion" in comment.body and "total = 1" in comment.body
    assert [bad for bad in ("@everyone", "<img", "![a](", "\n/merge") if bad in comment.body] == []


@pytest.mark.parametrize(("private", "conversation"), [(True, None), (False, None), (True, "G1")])
async def test_a_rule_is_cited_only_to_those_who_may_see_it(model, host, watch, private, conversation):
    host.repo(REPO).private = private
    site = await watch("all", channel=conversation, private=bool(conversation))
    await site.office.teach(RULE, repo=REPO, by=inside(conversation))
    model.reply = flagging(
        "refund",
        message="M1 wants another approver past Zanzibar. This call has none.",
        replacement="refund(order, limit=ZANZIBAR)",
        memory_ids=["M1"],
    )
    await site.open(REFUND)
    [comment] = site.inline()
    await site.say("why?", under=comment)
    await site.say("@precedent what is our rule on refunds?")
    await site.say("@precedent show M1")
    assert "This call has none" in comment.body
    if private and not conversation:
        assert f"> {RULE} (M1)" in comment.body
    else:
        assert [word for word in ("zanzibar", "approver") if word in site.written().lower()] == []


async def test_a_public_repository_is_quoted_only_its_own_files_and_comments(model, host, watch, tmp_path):
    (tmp_path / "AGENTS.md").write_text(text := "- Never refund an order twice.\n- Always log each refund.\n")
    (tmp_path / "NOTES.md").write_text("- Never refund the Zanzibar account.\n")
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    host.set_files(REPO, {"AGENTS.md": text}, private=False)
    site = await watch()
    for name in ("AGENTS.md", "NOTES.md"):
        await importing.save(site.office.caller(), read_path(tmp_path / name, REPO, False))
    await site.office.change(editing.edit, "M2", text="Log each refund for Project Kestrel.")
    await site.open({"b.py": "b = 1\n"}, 6)
    await site.say("@precedent remember: a refund names its reason.", number=6)

    model.reply = flagging("refund", memory_ids=["M1", "M2", "M3", "M4"])
    await site.open(REFUND)
    [comment] = site.inline()
    assert "Never refund an order twice" in comment.body and "names its reason" in comment.body
    assert [word for word in ("Zanzibar", "Kestrel") if word in site.written()] == []


async def test_accepted_posts_on_request_and_then_follows_the_finding(host, watch):
    site = await watch(channel="C1")
    await site.open(PRINT | EVAL)
    assert site.ours() == []
    [review] = await site.reviews()
    await site.office.accept(review.findings[1])
    for _ in range(2):
        await posting.publish(site.office.caller(), review.id)
    await site.settle()
    [comment] = site.inline()
    assert site.replies(comment) == []
    await site.push(LOGGED)
    assert comment.resolved_by and "1 fixed" in site.summary()


async def test_none_writes_nothing(host, watch):
    site = await watch("none")
    await site.open(PRINT)
    await site.say("@precedent remember: use UTC.")
    with pytest.raises(Refused, match="Posting is off"):
        await posting.publish(site.office.caller(), "R1")
    assert (site.written(), await site.office.memories()) == ("", {})


async def test_post_to_pr_places_a_removed_line_in_an_unwatched_repository(model, host, opening, clock):
    office = await opening(clock)
    model.reply = saying(claim("a.py", 1, "check(user)", kind="auth", message="The check is gone."))
    url = host.set_pull(REPO, 7, before={"a.py": "check(user)\npay()\n"}, after={"a.py": "pay()\n"})
    review = await office.review(url)
    await office.accept(review.findings[0])
    await posting.publish(office.caller(), review.id)
    assert [(c.line, c.side) for c in host.comments(REPO, 7) if c.path] == [(1, "old")]


async def test_the_status_tells_clean_failing_partial_and_failed_apart(model, host, watch):
    site, model.reply = await watch(status="high"), saying()

    def status(number):
        sent = host.status(REPO, host.sha(REPO, number))
        return sent["state"] == "success", sent["description"]

    await site.open(PRINT, 1)
    await site.open(EVAL, 2)
    assert [status(1), status(2)] == [
        (True, "Complete: 1 finding"),
        (False, "Complete: 1 finding at high or above"),
    ]
    await site.say("reject", under=site.inline(2)[0], number=2)
    assert status(2) == (True, "Complete: 0 findings")

    model.fail_next(401)
    await site.open({"a.py": "a = 1\n"}, 3)
    assert status(3) == (False, "Partial: 1 of 1 file not fully read, 0 findings")

    host.open_pull(REPO, 4, {"b.py": "b = 1\n"})
    await site.poll()
    if host.name == "gitlab":
        host.fail_next(404, path="/4/diffs")
    else:
        host.after_request = lambda r: (
            "/4" in r.path and (setattr(host, "after_request", None), host.fail_next(404, path="/4"))
        )
    await site.settle()
    assert status(4) == (False, "Failed: this commit was not reviewed")
    assert "could not review" in site.summary(4)


async def test_checks_alone_never_pass_as_clean(host, watch):
    site = await watch(status="on")
    await site.open({"a.py": "a = 1\n"})
    assert host.status(REPO, host.sha(REPO, 7))["state"] != "success"
    assert "logic not read" in site.summary()


@pytest.mark.parametrize("host", ["github"], indirect=True)
async def test_an_app_comments_in_its_own_name_and_says_fixed_where_it_may_not_resolve(host, watch):
    app_id, key = host.install_app(REPO)
    host.permissions = {"contents": "read", "pull_requests": "write"}
    site = await watch(status="on", GITHUB_APP_ID=app_id, GITHUB_APP_KEY=key)
    await site.open(PRINT)
    await site.push(LOGGED)
    await site.say("@precedent-app remember: use UTC.")
    comments = host.comments(REPO, 7, by="precedent-app[bot]")
    assert [c.body[:8] for c in comments] == ["**Low** ", "**Preced", "Fixed in", "Remember"]
    assert not comments[0].resolved_by
