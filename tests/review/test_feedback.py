"""Verdicts and what they leave in memory, on both databases."""

import pytest

from bot.checks.types import Check
from bot.errors import Refused
from bot.memory import editing, forgetting, teaching
from bot.memory.details import details_of
from bot.memory.records import Viewer
from bot.review import deciding
from bot.upkeep import stats
from tests.harness.changes import added, claim, evaluating, printing, prompt_of, saying
from tests.harness.office import ADA, GRACE, inside

pytestmark = pytest.mark.usefixtures("either_database")


async def found(office, diff=None, **order):
    return (await office.review(diff or printing(), **order)).findings[0]


async def mute_logging(office, **order):
    by = inside(order.get("conversation"))
    await office.reject(await found(office, printing("a.py"), **order), by=by)
    return (await office.reject(await found(office, printing("b.py"), **order), by=by)).mute


async def test_accept_learns_the_lesson_once_and_then_confirms_it(office):
    first, second = await found(office), await found(office, printing("b.py"))
    created = (await office.accept(first)).created
    assert (created.type, created.text, created.scope.repo, created.scope.language) == (
        "convention",
        first.lesson,
        "acme/pay",
        "python",
    )
    office.clock.advance(days=3)
    assert [memory.id for memory in (await office.accept(second)).confirmed] == ["M1"]

    third = await found(office, printing("c.py"))
    assert (third.memory_ids, third.history) == (("M1",), "raised 2 times here, accepted 2")
    assert (await found(office, repo="acme/web")).memory_ids == ()
    assert (await office.memories())["M1"].confirmed_at == office.clock.now()


async def test_a_reworded_lesson_confirms_its_twin_and_a_one_off_is_a_decision(model, office):
    await office.teach("Always use timezone-aware datetimes in UTC.")
    await office.index()
    model.reply = saying(
        claim("a.py", 1, "a = now()", lesson="Always use timezone-aware UTC datetimes."),
        claim("a.py", 2, "b = 2", kind="typo", message="Meant to be 3."),
    )
    lesson, one_off = (await office.review(added("a.py", "a = now()", "b = 2"))).findings
    assert [memory.id for memory in (await office.accept(lesson)).confirmed] == ["M1"]
    assert (await office.accept(one_off)).created.type == "decision"
    review = await office.review(added("a.py", "a = now()"))
    assert (review.report.in_scope, review.report.recalled) == (1, ["M1"])


async def test_undo_takes_back_what_was_created_unless_someone_else_now_vouches_for_it(office):
    finding = await found(office)
    await office.accept(finding)
    await office.accept(finding, by=GRACE)
    await office.change(deciding.undo, finding.id)
    assert (await office.memories())["M1"].author == GRACE.signature
    await office.change(deciding.undo, finding.id, by=GRACE)
    assert await office.memories() == {}
    with pytest.raises(Refused, match="no verdict"):
        await office.change(deciding.undo, finding.id)
    assert (await office.accept(await found(office))).created.type == "convention"


async def test_a_changed_verdict_puts_back_the_confirmation_and_the_count_against(office):
    taught = (await office.accept(await found(office))).created
    office.clock.advance(days=50)
    finding = await found(office)
    await office.accept(finding)
    await office.reject(finding)
    await office.reject(finding)
    file = await office.ledger.read(details_of, "M1", ADA)
    assert (file.memory.confirmed_at, file.use.times_rejected) == (taught.confirmed_at, 1)
    await office.change(deciding.undo, finding.id)
    assert (await office.ledger.read(details_of, "M1", ADA)).use.times_rejected == 0


async def test_a_mute_takes_two_different_findings_with_one_repository_and_reason(office):
    group = await found(office, added("a.py", "print(1)", "print(2)"))
    attempts = [
        await office.reject(group, whole_group=True),
        await office.reject(group, whole_group=True, by=GRACE),
        await office.reject(await found(office), "too_obvious"),
        await office.reject(await found(office, repo="acme/web")),
        await office.reject(await found(office, conversation="G1"), by=inside("G1")),
    ]
    for reason in ("other", "other", "security_concern", "security_concern"):
        attempts.append(await office.reject(await found(office), reason))
    attempts += [await office.reject(await found(office, evaluating())) for _ in range(2)]
    assert [effect.mute for effect in attempts] == [None] * 11

    mute = (await office.reject(await found(office))).mute
    assert (mute.kind, mute.scope.repo) == ("logging", "acme/pay")
    review = await office.review(printing())
    assert (review.risk, review.report.in_scope, review.as_json()["muted"][0]["muted_by"]) == (0, 0, mute.id)
    assert (await found(office, printing("new.py"), repo="acme/web")).state == "open"
    assert (await found(office, use_memory=False)).state == "open"


async def test_undoing_either_rejection_lifts_the_mute(office):
    first = await found(office)
    await office.reject(first)
    await office.reject(await found(office), by=GRACE)
    await office.change(deciding.undo, first.id)
    assert (await found(office, printing("new.py"))).state == "open"


async def test_a_lifted_mute_needs_two_new_rejections(office):
    await office.change(teaching.withdraw, (await mute_logging(office)).id)
    assert (await office.reject(await found(office))).mute is None
    assert (await office.reject(await found(office))).mute is not None


@pytest.mark.parametrize("place", [{"repo": None}, {"conversation": "G1"}])
async def test_a_mute_learned_with_no_repository_or_in_private_stays_there(office, place):
    await mute_logging(office, **place)
    assert (await found(office, **place)).state == "muted"
    assert (await found(office)).state == "open"


async def test_muted_kinds_are_low_priority_in_the_prompt_and_a_cited_convention_is_never_muted(
    model, office
):
    early = await found(office)
    await mute_logging(office)
    await office.accept(early)
    assert (await found(office)).state == "open"
    assert "Low priority for this team, though still worth reporting: logging." in prompt_of(
        model.requests[-1]
    )


async def test_an_exception_silences_a_check_only_in_its_scope_and_never_a_serious_one(office):
    await office.accept(await found(office))
    exception = (
        await office.reject(await found(office, printing("scripts/a.py")), note="print() is fine here.")
    ).created
    await office.reject(await found(office, evaluating("scripts/a.py")), note="eval is fine here.")
    review = await office.review(
        printing("scripts/deep/b.py") + printing("app/b.py") + evaluating("scripts/c.py")
    )
    assert [(f.path, f.muted_by) for f in review.having("muted")] == [("scripts/deep/b.py", exception.id)]
    assert [f.path for f in review.having("open")] == ["scripts/c.py", "app/b.py"]


async def test_an_exception_taught_from_nothing_silences_only_the_check_that_it_names(office):
    await office.teach("Do not sleep.", check=Check("python", "time.sleep($$$)"))
    await office.teach("print() is fine in scripts.", "exception", paths=["scripts/**"])
    await office.teach("Jobs may call time.sleep.", "exception", paths=["jobs/**"])
    await office.teach("Blueprints need no docstring.", "exception")
    review = await office.review(
        "".join(added(f"{folder}/a.py", "print(1)", "time.sleep(1)") for folder in ("scripts", "jobs"))
    )
    assert {(f.where, f.muted_by) for f in review.having("muted")} == {
        ("scripts/a.py:1", "M2"),
        ("jobs/a.py:2", "M3"),
    }


async def test_a_dismissed_finding_stays_dismissed_but_hides_no_new_serious_one(model, forge, office):
    url = forge.set_pull("acme/pay", 1, before={}, after={"a.py": "tmp = load(key)\n"})
    model.reply = saying(
        claim("a.py", 1, "tmp = load(key)", kind="bug", message="load may return None here.")
    )
    await office.reject(await found(office, url), by=GRACE)
    forge.set_pull("acme/pay", 1, before={}, after={"a.py": "import os\ntmp = load(key)\n"})
    model.reply = saying(
        claim(
            "a.py", 2, "tmp = load(key)", kind="error-handling", message="A None from load is not handled."
        ),
        claim(
            "a.py",
            2,
            "tmp = load(key)",
            kind="security",
            severity="high",
            message="Anyone can pick this path.",
        ),
    )
    review = await office.review(url)
    assert [(f.id, f.state, f.dismissed_by) for f in review.findings] == [
        ("F2", "open", None),
        ("F1", "dismissed", "Grace"),
    ]
    other = forge.set_pull("acme/pay", 2, before={}, after={"a.py": "import os\ntmp = load(key)\n"})
    assert [(f.severity, f.state) for f in (await office.review(other)).findings] == [
        ("high", "open"),
        ("low", "dismissed"),
    ]


async def test_dismissing_a_minor_bug_hides_no_critical_one_on_its_line(model, forge, office):
    url = forge.set_pull("acme/pay", 1, before={}, after={"a.py": "charge(card)\n"})
    model.reply = saying(claim("a.py", 1, "charge(card)", kind="bug", message="The result is ignored."))
    await office.reject(await found(office, url))
    forge.set_pull("acme/pay", 1, before={}, after={"a.py": "for _ in range(3):\n    charge(card)\n"})
    model.reply = saying(
        claim("a.py", 2, "charge(card)", kind="bug", severity="critical", message="It bills thrice.")
    )
    assert (await found(office, url)).state == "open"


async def test_undo_of_one_finding_leaves_the_rest_of_its_group(office):
    first, second = (await office.review(added("a.py", "print(1)", "print(2)"))).findings
    await office.reject(first, note="Fine here.")
    await office.reject(second, "other")
    await office.change(deciding.undo, second.id)
    assert list(await office.memories()) == ["M1"]


async def test_printing_a_credential_is_never_muted(office):
    await mute_logging(office)
    review = await office.review(
        added("a.py", "print(api_token)", 'print(f"{user.password}")', 'print("token saved")')
    )
    assert [f.state for f in review.findings] == ["open", "open", "muted"]


async def test_a_taught_check_and_a_built_in_one_for_the_same_call_make_one_finding(office):
    await office.teach("Log it.", check=Check("python", "print($$$)"))
    await office.teach("Send our headers.", check=Check("python", "requests.get($$$)", "headers"))
    review = await office.review(added("a.py", "print(1)", "requests.get(url)"))
    assert sorted((f.line, f.memory_ids) for f in review.findings) == [(1, ("M1",)), (2, ()), (2, ("M2",))]


async def test_a_changed_verdict_spares_what_someone_else_has_edited(office):
    finding = await found(office)
    await office.accept(finding)
    await office.change(editing.edit, "M1", "Log through structlog.", by=GRACE)
    await office.reject(finding)
    assert (await office.memories())["M1"].text == "Log through structlog."


async def test_sharing_an_exception_shares_nothing_of_the_private_finding(office):
    author = inside("G1")
    await office.reject(
        await found(office, printing("globex.py"), conversation="G1"), note="Fine.", paths=(), by=author
    )
    await office.change(editing.share, "M1", by=author)
    assert "globex" not in str((await office.ledger.read(details_of, "M1", GRACE)).as_json())


@pytest.mark.parametrize("place", [{"conversation": "G1"}, {"repo": "acme/web"}])
async def test_a_forgotten_lesson_is_not_offered_again_in_its_scope_but_still_is_elsewhere(office, place):
    author, waiting = inside(place.get("conversation")), await found(office)
    await office.accept(await found(office, **place), by=author)
    await office.change(forgetting.forget, "M1", by=author)
    assert (await found(office, **place)).lesson is None
    assert (await found(office)).lesson == (await office.accept(waiting)).created.text


async def test_a_taught_check_follows_edits_and_disabling_from_the_very_next_review(office):
    await office.teach("Do not sleep.", check=Check("python", "time.sleep($$$)"))
    diff = added("a.py", "time.sleep(1)")
    await office.change(editing.edit, "M1", "Inject the clock.")
    assert [(f.message, f.memory_ids) for f in (await office.review(diff)).findings] == [
        ("Inject the clock.", ("M1",))
    ]
    assert (await office.review(diff, use_memory=False)).findings == ()
    await office.change(editing.set_disabled, "M1", True)
    assert (await office.review(diff)).findings == ()


async def test_a_memory_forgotten_while_the_model_reads_is_not_cited(model, office):
    await office.teach("Name things clearly.")

    async def forget_meanwhile(_):
        await office.change(forgetting.forget, "M1")
        return {"findings": [claim("a.py", 1, "tmp = 1", message="Name things clearly.", memory_ids=["M1"])]}

    model.reply = forget_meanwhile
    review = await office.review(added("a.py", "tmp = 1"))
    assert (review.findings, review.report.recalled) == ((), [])


async def test_statistics_count_by_week_and_kind_and_leave_out_private_reviews(office):
    await mute_logging(office)
    office.clock.advance(days=7)
    await office.accept(await found(office, printing() + evaluating()))
    await office.review(evaluating(), conversation="G1")
    figures = (await office.ledger.read(stats.collect, Viewer())).as_json()
    expected = {
        "reviews": 3,
        "findings": 3,
        "accepted": 1,
        "rejected": 2,
        "repeated_rejections": 1,
        "muted": 1,
    }
    assert figures.items() >= expected.items()
    assert [week["findings"] for week in figures["by_week"]] == [2, 1]
    assert [(kind["kind"], kind["rejected"]) for kind in figures["by_kind"]] == [
        ("logging", 2),
        ("security", 0),
    ]
    assert "Ada" not in str(figures)
