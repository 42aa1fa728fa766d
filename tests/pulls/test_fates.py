"""What becomes of a finding on a watched pull request: closed on evidence, and on nothing else."""

import pytest

from bot.checks.types import Check
from bot.errors import Refused
from bot.memory import forgetting
from bot.review import feedback
from bot.review.verdicts import Verdict
from bot.store.tables import ReviewRow
from bot.watch import posting, status, watching
from tests.fakes.groq import FREE
from tests.harness.changes import claim, filler, flagging, prompt_of, saying
from tests.pulls.site import EVAL, LOGGED, PRINT, REPO
from tests.review.fixing import confirming, insisting

pytestmark = pytest.mark.slow
github_only = pytest.mark.parametrize("host", ["github"], indirect=True)
either_way = pytest.mark.parametrize(
    ("host", "mirrors"), [("github", True), ("gitlab", False)], indirect=["host"]
)

GRAVE = {"kind": "auth", "severity": "high", "message": "Anyone can refund any order."}
REFUND = "refund(order)"
BLOCKED = (False, "Complete: 1 finding at high or above")
CLEAN = (True, "Complete: 0 findings")


def code(*middle, top=()):
    return "\n".join([*top, *filler(8, "a"), *middle, *filler(8, "b"), ""])


@pytest.fixture
def gated(host, model, watch):
    """A watch whose status fails at high, on a repository that has pay.py."""

    async def gated(*arguments, **options):
        host.set_files(REPO, {"pay.py": code(), "docs/settings.md": "| Setting |\n"})
        model.reply = flagging(REFUND, **GRAVE)
        return await watch(*arguments, status="high", **options)

    return gated


@github_only
async def test_fixing_the_minor_of_two_findings_on_a_line_leaves_the_grave_one_as_it_was(model, gated):
    site, minor = await gated(), {"kind": "auth", "message": "The name tmp hides what the result holds."}
    model.reply = saying(*(claim("pay.py", 9, f"tmp = {REFUND}", **each) for each in (GRAVE, minor)))
    await site.open({"pay.py": code(f"tmp = {REFUND}")})
    model.reply = flagging(REFUND, kind="auth", severity="medium", message="Nothing checks who is calling.")
    model.on("earlier", confirming("receipt", about="tmp hides"))
    await site.push({"pay.py": code(f"receipt = {REFUND}")})

    grave, naming = site.inline()
    assert (site.replies(grave), site.replies(naming)[0][:8]) == ([], "Fixed in")
    assert [(f.id, f.severity) for f in (await site.reviews())[-1].findings] == [("F1", "high")]
    assert site.status() == BLOCKED
    assert "ALREADY RAISED" in prompt_of(model.asked("findings")[-1])


@either_way
@pytest.mark.parametrize("quote", [None, "# Refunds are checked upstream.", "check(user)", REFUND])
async def test_a_comment_from_main_beside_the_line_fixes_nothing(model, host, gated, mirrors, quote):
    site = await gated(mirrors=mirrors)
    await site.open({"pay.py": code(REFUND)})
    model.reply = saying()
    model.on("earlier", insisting("pay.py", quote) if quote else {"earlier": []})
    host.commit_to(
        REPO, "main", {"pay.py": code().replace("b_1 =", "# Refunds are checked upstream.\nb_1 =")}
    )
    host.merge_base_in(REPO, 7)
    await site.settle()
    assert len(await site.reviews()) == 2
    assert site.status() == BLOCKED and "Fixed" not in site.written()


@github_only
async def test_a_commit_message_that_says_so_is_no_fix(model, gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)})
    model.on("earlier", insisting(None, "Fix the refund's authorisation"))
    await site.push({"README.md": "Pay\n"}, message="Fix the refund's authorisation")
    assert site.status() == BLOCKED


@github_only
async def test_a_check_that_could_not_run_as_fully_fixes_nothing_and_runs_again_later(model, host, watch):
    imports = ["from requests import get as grab"]
    host.set_files(REPO, {"pay.py": code(top=imports)})
    site = await watch(status="high", mirrors=True)
    await site.office.teach(
        "Never call requests.get.", "incident", check=Check("python", "requests.get", by_name=True)
    )
    await site.open({"pay.py": code("order = grab(url)", top=imports)})
    assert site.status() == BLOCKED
    posted = site.inline()
    host.fail_next(502, path=".git/")
    await site.push({"README.md": "Pay\n"})
    assert site.status() == BLOCKED and "Fixed" not in site.written()
    assert "Reviewed the diff alone" in site.summary()
    assert "without the repository" in (await watching.every(site.services))[0].words()

    await site.wait()
    assert "diff alone" not in site.summary() and site.status() == BLOCKED
    assert (len(await site.reviews()), site.inline()) == (2, posted)
    assert (await watching.every(site.services))[0].faults == []


@either_way
@pytest.mark.parametrize("line", [REFUND, "eval(formula)"])
async def test_a_line_that_leaves_the_diff_but_not_the_code_is_not_called_fixed(
    model, host, gated, mirrors, line
):
    site = await gated(mirrors=mirrors)
    model.on("earlier", insisting("pay.py", line))
    await site.open({"pay.py": code(line), "b.py": "b = 1\n"})
    host.commit_to(REPO, "main", {"pay.py": code(line)})
    host.rebase(REPO, 7)
    await site.settle()
    [reply] = site.replies(site.inline()[0])
    assert reply.startswith("No longer in this change") and site.status() == CLEAN
    host.merge(REPO, 7)
    await site.settle()
    assert (await site.stats()).outcomes.total == {}


@either_way
async def test_a_fix_in_another_file_closes_it_and_taking_the_fix_back_reopens_it(model, gated, mirrors):
    site = await gated(mirrors=mirrors)
    model.reply = flagging("RETRIES =", **GRAVE | {"message": "A new setting needs a row in the docs."})
    model.on("earlier", confirming("| RETRIES |"))
    await site.open({"pay.py": code("RETRIES = 3")})
    sha = await site.push({"docs/settings.md": "| Setting |\n| RETRIES |\n"})
    [comment] = site.inline()
    assert (
        site.replies(comment)[0].startswith(f"Fixed in {sha[:7]}.") and "settings" in site.replies(comment)[0]
    )

    await site.push({"README.md": "Pay\n"})
    assert (site.status(), len(site.replies(comment)), len(model.asked("earlier"))) == (CLEAN, 1, 1)
    await site.push({"docs/settings.md": "| Setting |\n"})
    assert site.status() == BLOCKED and "open again" in site.replies(comment)[-1]


@github_only
async def test_a_fix_that_comes_from_main_counts(model, host, gated):
    site = await gated(mirrors=True)
    model.on("earlier", confirming("require_owner"))
    await site.open({"pay.py": code(REFUND)})
    host.commit_to(REPO, "main", {"refunds.py": "def refund(order):\n    require_owner(order)\n"})
    host.merge_base_in(REPO, 7)
    await site.settle()
    assert site.status() == CLEAN and "1 fixed" in site.summary()


async def test_fixed_from_the_author_asks_again_and_is_answered_either_way(model, host, gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)})
    [comment] = site.inline()
    assert "still there" in await site.say("fixed", under=comment)
    await site.push({"pay.py": code("require_owner(order)", REFUND)})
    await site.say("@precedent review")
    assert len(model.asked("earlier")) == 1

    model.on("earlier", confirming("nothing"))
    assert "still there" in await site.say("fixed", under=comment)
    model.on("earlier", confirming("require_owner"))
    assert "Fixed in" in await site.say("fixed", under=comment)
    host.merge(REPO, 7)
    await site.settle()
    assert (await site.stats()).outcomes.total == {"fixed": 1}


@either_way
async def test_code_that_is_moved_and_reworded_keeps_its_finding(model, gated, mirrors):
    site = await gated(mirrors=mirrors)
    await site.open({"old.py": f"done = {REFUND}\ntotal = eval(formula)\n"})
    model.reply = saying()
    await site.push({"old.py": None, "new.py": f"x = 1\nis_done = {REFUND}\ntotal = eval(formulas)\n"})
    findings = (await site.reviews())[-1].findings
    assert sorted((f.where, f.first) for f in findings) == [("new.py:2", False), ("new.py:3", False)]
    assert len(site.inline()) == 2 and "Fixed" not in site.written()


@github_only
async def test_a_finding_whose_rule_is_forgotten_is_closed_and_not_called_fixed(model, watch):
    site = await watch()
    await site.office.teach("Never sleep.", check=Check("python", "sleep($$$)"))
    await site.office.teach("Refunds need an approver.")
    model.reply = flagging(REFUND, memory_ids=["M2"])
    await site.open({"a.py": f"sleep(1)\n{REFUND}\n"})
    model.reply = saying()
    for key in ("M1", "M2"):
        await site.office.change(forgetting.forget, key)
    await site.push({"b.py": "b = 1\n"})
    assert ["no longer applies" in site.replies(each)[0] for each in site.inline()] == [True, True]


@github_only
async def test_a_title_that_breaks_a_rule_is_reviewed_when_it_is_edited(model, host, watch):
    site = await watch(status="high")
    await site.office.teach("A title names its ticket.")
    await site.open({"a.py": "a = 1\n"}, title="PAY-1 Add a", message="Add a")
    model.reply = saying(claim(None, None, "Add a", severity="high", message="No ticket.", memory_ids=["M1"]))
    host.update_pull(REPO, 7, title="Add a")
    await site.settle()
    assert site.status() == BLOCKED and "In the title" in site.written()
    model.reply = saying()
    model.on("earlier", confirming("PAY-2"))
    host.update_pull(REPO, 7, title="PAY-2 Add a")
    await site.settle()
    assert site.status() == CLEAN


# Nothing is left unreviewed behind a passing status.


async def test_a_new_base_is_pending_and_then_reviewed(host, gated):
    site = await gated()
    host.commit_to(REPO, "parent", {"pay.py": code(REFUND)})
    await site.open({"b.py": "b = 1\n"}, base="parent")
    assert site.status() == CLEAN
    host.retarget(REPO, 7, "main")
    await site.poll()
    await site.work()
    assert site.status() == (False, "Waiting for its review")
    await site.settle()
    assert site.status() == BLOCKED


@pytest.mark.parametrize("refused_at", ["/7", "statuses", "POST"])
async def test_a_push_a_rule_and_a_finished_review_outlast_a_refused_token(host, gated, refused_at):
    site = await gated()
    host.open_pull(REPO, 7, {"pay.py": code(REFUND)})
    host.comment(REPO, 7, "@precedent remember: use UTC.")
    await site.poll()

    def refuse(request):
        if refused_at in f"{request.method} {request.path}":
            host.refuse_token()

    host.after_request = refuse
    for _ in range(3):
        await site.wait()
    assert "held up" in (words := (await watching.every(site.services))[0].words()) or "could not" in words
    host.after_request = None
    host.accept_token()
    await site.wait()
    assert (site.status(), len(site.inline()), site.written().count("Remembered") > 0) == (BLOCKED, 1, True)
    assert [memory.text for memory in (await site.office.memories()).values()] == ["use UTC."]
    assert "try again" not in (await watching.every(site.services))[0].words()


@github_only
async def test_a_review_that_the_forge_or_the_model_refused_is_done_when_they_relent(model, host, gated):
    site = await gated()
    host.open_pull(REPO, 7, {"pay.py": code(REFUND)})
    await site.poll()
    host.after_request = lambda r: r.path.endswith("/permission") and host.fail_next(403, path="/7")
    await site.settle()
    host.after_request = None
    assert site.status() == (False, "Failed: this commit was not reviewed")
    model.fail_next(401)
    await site.wait()
    assert site.status()[1].startswith("Partial") and (await watching.every(site.services))[0].faults
    await site.wait()
    assert (site.status(), len(await site.reviews())) == (BLOCKED, 1)


@github_only
async def test_a_fix_that_the_model_could_not_be_asked_about_is_confirmed_later(model, gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)})
    model.on("earlier", confirming("safely"))
    model.fail_next(None)
    model.fail_next(401)
    await site.push({"pay.py": code("repay_safely(order)")})
    assert site.status() == BLOCKED and "could not be asked" in site.summary()
    await site.wait()
    assert site.status() == CLEAN and "1 fixed" in site.summary()


async def test_every_finding_can_be_read_however_many_there_are(model, host, gated):
    site = await gated()
    names = [f"{a}{b}{a}{b}x" for a in "abcdefghij" for b in "klmnopq"]
    claims = [
        claim("a.py", n, f"{w}()", **GRAVE | {"message": f"Wrong {w}()."}) for n, w in enumerate(names, 1)
    ]
    model.reply = saying(*claims)
    await site.open({"a.py": "".join(f"{name}()\n" for name in names)})
    assert site.status() == (False, "Complete: 70 findings at high or above")
    assert [name for name in names if f"Wrong {name}" not in site.written()] == []


@github_only
async def test_the_summary_leads_with_what_blocks_and_folds_doubts_and_counts_away(model, gated):
    site = await gated()
    model.reply = flagging("tmp", confidence=0.1, message="This may be a leftover.")
    await site.open(PRINT | EVAL | {"a.py": "tmp = 1\n"})
    shown, doubts, counts = site.summary().split("<details>")
    headline, _, first, second = shown.split("\n")[:4]
    assert "2 findings" in headline and "1 blocks the merge" in headline
    assert "app/sums.py:2" in first and "blocks" in first and "app/users.py:2" in second
    assert "a.py:1" in doubts and "This may be a leftover." in doubts
    assert "risk" in counts and "risk" not in shown and "0 recalled" in counts


@github_only
async def test_what_blocks_a_merge_is_posted_without_waiting_to_be_accepted(gated):
    site = await gated("accepted", channel="C1")
    await site.open(PRINT | EVAL)
    assert [comment.path for comment in site.inline()] == ["app/sums.py"]
    assert "users.py" not in site.written()
    [blocked] = await status.of_open_pulls(site.office.caller())
    assert (blocked.link.ref, blocked.state, [f.path for f in blocked.blocking]) == (
        "7",
        "failure",
        ["app/sums.py"],
    )


@github_only
async def test_asking_for_a_review_of_a_merged_request_costs_nothing(model, host, gated):
    host.open_pull(REPO, 7, PRINT)
    host.merge(REPO, 7)
    site = await gated()
    assert "is merged" in await site.say("@precedent review")
    assert (await site.reviews(), model.requests) == ([], [])


@github_only
async def test_pushes_leave_half_of_a_free_plans_day_to_people(model, clock, gated):
    model.plan, model.clock = FREE, clock
    site = await gated()
    await site.open({"a.py": "a = 1\n"}, 1)
    assert "100,000 tokens a day, for all watches" in (await watching.every(site.services))[0].words()
    elsewhere = {"label": "acme/web#1", "tokens": 100_000}
    await site.office.ledger.write(lambda db: db.get_one(ReviewRow, 1).sqlmodel_update(elsewhere))
    await site.open({"b.py": "b = 1\n"})
    assert len(model.requests) == 1 and "token cap" in site.summary()
    await site.say("@precedent review")
    assert site.status() == CLEAN


# The status is safe to require.


async def test_what_is_skipped_passes_and_what_only_waits_does_not(host, gated):
    bot = host.account("renovate", bot=True).login
    host.open_pull(REPO, 1, PRINT, author=bot)
    site = await gated()
    await site.open(PRINT, 2, labels=("no-review",))
    await site.open(PRINT, 3, draft=True)
    await site.open(PRINT, 4, author="mallory")
    assert [(passes, words[:7]) for passes, words in map(site.status, (1, 2, 3, 4))] == [
        *[(True, "Skipped")] * 2,
        *[(False, "Waiting")] * 2,
    ]
    host.update_pull(REPO, 2, labels=())
    await site.poll()
    await site.work()
    assert site.status(2) == (False, "Waiting for its review")


@github_only
async def test_the_label_does_not_wave_an_open_finding_through(host, gated):
    site = await gated()
    await site.open(EVAL)
    host.update_pull(REPO, 7, labels=("no-review",))
    await site.push(PRINT)
    assert site.status() == (False, "Skipped, but still open: 1 finding at high or above")


async def test_a_members_resolve_dismisses_on_that_change_alone_and_teaches_nothing(host, gated):
    site = await gated()
    await site.open(EVAL)
    [comment] = site.inline()
    host.resolve(comment, by="mallory")
    await site.wait()
    assert site.status() == BLOCKED
    host.resolve(comment, by="grace")
    await site.wait()
    assert (site.status(), site.replies(comment)) == (CLEAN, [])

    for number in (8, 9):
        await site.open(EVAL | {f"p{number}.py": "print(1)\n"}, number)
        host.resolve(site.inline(number)[1], by="grace")
        await site.wait()
        assert site.status(number) == BLOCKED and "1 dismissed" in site.summary(number)
    assert await site.office.memories() == {}
    host.resolve(comment, by=None)
    await site.push(PRINT)
    assert site.status() == BLOCKED


@github_only
async def test_resolving_a_thread_with_its_fix_counts_as_fixed(host, watch):
    site = await watch(status="low")
    await site.open(PRINT)
    host.resolve(site.inline()[0], by="ada")
    await site.push(LOGGED)
    assert "1 fixed" in site.summary() and "dismissed" not in site.summary()
    await site.push(PRINT)
    assert site.status()[0] is False and not site.inline()[0].resolved_by


# No view goes stale.


@github_only
async def test_undo_after_a_later_review_shows_the_finding_again(gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)})
    await feedback.decide(site.office.caller(), "F1", Verdict("reject", "false_positive"))
    await site.push({"b.py": "b = 1\n"})
    assert site.status() == CLEAN
    await feedback.undo(site.office.caller(), "F1")
    await site.settle()
    assert site.status() == BLOCKED and "1 finding" in site.summary()
    assert (await site.reviews())[-1].findings[0].history is None


@github_only
async def test_undoing_a_rejection_reopens_the_same_code_in_another_request(gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)}, 6)
    await feedback.decide(site.office.caller(), "F1", Verdict("reject", "false_positive"))
    await site.open({"pay.py": code(REFUND), "b.py": "b = 1\n"})
    assert (site.status(), site.inline()) == (CLEAN, [])
    await feedback.undo(site.office.caller(), "F1")
    await site.settle()
    assert (site.status(), len(site.inline())) == (BLOCKED, 1)


@github_only
@pytest.mark.parametrize("is_reviewed", [True, False])
async def test_post_to_pr_leaves_out_what_a_newer_push_fixed(host, watch, is_reviewed):
    site = await watch(channel="C1")
    await site.open(PRINT)
    [review] = await site.reviews()
    await site.office.accept(review.findings[0])
    host.push(REPO, 7, LOGGED)
    if is_reviewed:
        await site.settle()
    with pytest.raises(Refused, match="since been fixed"):
        await posting.publish(site.office.caller(), review.id)
    assert site.ours() == []


@github_only
async def test_the_statistics_follow_a_verdict_that_is_given_after_the_merge(host, watch):
    site = await watch()
    await site.open(PRINT)
    host.merge(REPO, 7)
    await site.settle()
    assert (await site.stats()).outcomes.total == {"ignored": 1}
    await feedback.decide(site.office.caller(), "F1", Verdict("reject", "not_relevant"))
    assert (await site.stats()).outcomes.total == {"dismissed": 1}


@github_only
async def test_a_fix_that_a_review_in_the_terminal_confirms_shows_on_the_request(model, host, gated):
    site = await gated()
    await site.open({"pay.py": code(REFUND)})
    await site.push({"pay.py": code("require_owner(order)", REFUND)})
    await feedback.say_fixed(site.office.caller(), (await site.reviews())[-1])
    model.on("earlier", confirming("require_owner"))
    assert (await site.office.review(host.page(REPO, "pull", 7))).as_json()["fixed"] == ["F1"]
    await site.settle()
    assert site.status() == CLEAN
