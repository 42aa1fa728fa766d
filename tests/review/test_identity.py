"""A verdict stays with its finding when the code or the model shifts a little."""

import pytest

from bot.memory import forgetting
from bot.review import feedback
from bot.review.verdicts import Verdict
from tests.harness.changes import added, claim, flagging, saying
from tests.harness.office import GRACE, inside

CODE = ["def pay(order):", "    total = order.sum()", "    charge(total)"]
ROUNDS = "The total is not rounded before it is used."


@pytest.mark.parametrize(
    ("code", "line", "message", "state"),
    [
        ([*CODE, "x = 1"], 2, ROUNDS, "dismissed"),
        ([*CODE[:2], f"{CODE[2]}  # on purpose"], 3, "Round this first.", "dismissed"),
        ([*CODE, "x = 1"], 2, "Calling sum on an empty basket raises.", "open"),
    ],
    ids=["a line up", "a comment", "another problem nearby"],
)
async def test_a_dismissed_finding_stays_dismissed(model, forge, office, code, line, message, state):
    async def review(lines, number, words):
        model.reply = saying(claim("a.py", number, lines[number - 1], kind="bug", message=words))
        pull = forge.set_pull("acme/pay", 7, before={}, after={"a.py": "\n".join(lines)})
        return (await office.review(pull)).findings[0]

    await office.reject(await review(CODE, 3, ROUNDS))
    assert (await review(code, line, message)).state == state


async def test_dismissing_one_print_does_not_dismiss_a_new_one_beside_it(forge, office):
    async def review(code):
        return (await office.review(forge.set_pull("acme/pay", 7, before={}, after={"a.py": code}))).findings

    await office.reject((await review("print(a)\n"))[0])
    assert [f.state for f in await review("print(a)  # why\nprint(b)\n")] == ["dismissed", "open"]


async def test_a_verdict_makes_no_new_reading_but_a_taught_rule_does(model, forge, office):
    model.reply = saying(claim("a.py", 3, CODE[2], lesson="Round money before charging it."))
    pull = forge.set_pull("acme/pay", 7, before={}, after={"a.py": "\n".join(CODE)})
    await office.accept((await office.review(pull)).findings[0])
    await office.review(pull)
    assert len(model.requests) == 1
    await office.teach("Charges need an idempotency key.")
    await office.review(pull)
    assert len(model.requests) == 2


async def test_findings_that_differ_only_in_a_variable_s_name_are_one_group(model, office):
    said = {
        "tmp = load()": "`tmp` says nothing about its contents.",
        "user_data = load()": "`user_data` says nothing about its contents.",
        "val = load()": "val says nothing about its contents.",
        "n = 7": "This number needs explaining.",
    }
    model.reply = saying(*(claim("a.py", n, code, message=said[code]) for n, code in enumerate(said, 1)))
    review = await office.review(added("a.py", *said), use_memory=False)
    assert [[f.line for f in group] for group in review.groups()] == [[1, 2, 3], [4]]


async def test_rejecting_a_guessed_secret_settles_that_value_in_that_repository(office):
    async def state(path, value, repo="acme/pay"):
        [finding] = (
            await office.review(added(path, f'api_key = "{value}"'), repo=repo, channel="C1")
        ).findings
        return finding

    value, known = "Zq8fK2mVx91LpR4tWb7Yc3Nd", "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"
    first, real = await state("a.py", value), await state("a.py", known)
    assert (first.severity, real.severity) == ("high", "critical")
    for finding in (first, real):
        await office.reject(finding, "false_positive")
    later = [
        await state("b.py", value),
        await state("b.py", value[::-1]),
        await state("b.py", value, "acme/web"),
    ]
    assert [f.state for f in (*later, await state("a.py", known))] == ["dismissed", "open", "open", "open"]


async def test_a_rejection_holds_on_that_code_in_that_repository_until_it_is_forgotten(office):
    async def state(path="a.py", **where):
        return (await office.review(added(path, "import os", "eval(code)"), **where)).findings[0].state

    effect = await office.reject((await office.review(added("a.py", "eval(code)"))).findings[0])
    elsewhere = [await state("b.py"), await state(repo="acme/web"), await state(use_memory=False)]
    assert [await state(), await state(channel="C1"), *elsewhere] == ["dismissed"] * 2 + ["open"] * 3
    await office.change(forgetting.forget, effect.created.id)
    assert await state() == "open"


async def test_a_serious_finding_is_dismissed_where_it_was_judged_and_not_on_its_double(office):
    judged, padding = ["a = 1", "code = '1'", "eval(code)", "b = 2", "c = 3"], ["pass"] * 50

    async def states(*lines):
        return [finding.state for finding in (await office.review(added("a.py", *lines))).findings]

    await office.reject((await office.review(added("a.py", *judged))).findings[0])
    assert await states(*padding, *judged) == ["dismissed"]
    assert await states(*padding, "code = request.args['q']", "eval(code)") == ["open"]


async def test_a_rejection_of_a_models_finding_holds_wherever_that_code_is_reviewed(model, forge, office):
    async def state(source, **where):
        return (await office.review(source, **where)).findings[0].state

    model.reply = flagging("charge", kind="bug", message=ROUNDS)
    await office.reject((await office.review(added("a.py", *CODE), channel="C1")).findings[0])
    model.reply = flagging("charge", kind="bug", message="Round this first.")
    pull = forge.set_pull("acme/pay", 7, before={}, after={"a.py": "\n".join(CODE)})
    again = [await state(added("a.py", "import os", *CODE), channel="C2"), await state(pull)]
    assert again == ["dismissed"] * 2
    assert await state(added("a.py", *CODE[:2], "    charge(total * 2)")) == "open"


async def test_a_rejection_in_a_private_conversation_holds_only_there(office):
    async def finding(conversation):
        return (await office.review(added("a.py", "print(1)"), conversation=conversation)).findings[0]

    await office.reject(await finding("G1"), by=inside("G1"))
    assert [(await finding(place)).state for place in ("G1", "G2", None)] == ["dismissed", "open", "open"]


@pytest.mark.parametrize(
    ("reach", "states"),
    [("change", ["open", "open"]), ("code", ["dismissed", "open"]), ("place", ["muted"] * 2)],
)
async def test_an_objection_is_as_wide_as_it_was_meant(office, reach, states):
    [finding] = (await office.review(added("app/a.py", "print(1)"))).findings
    objection = Verdict("reject", "other", "This one is the tool's output.", reach=reach)
    await feedback.decide(office.caller(), finding.id, objection)
    review = await office.review(added("app/a.py", "print(1)", "print(2)"))
    assert [finding.state for finding in review.findings] == states


@pytest.mark.parametrize("reaches", [("code", "change"), ("change", "code"), ("change", "change")])
async def test_a_dismissal_on_one_change_never_completes_a_mute(office, reaches):
    for number, reach in enumerate(reaches):
        [finding] = (await office.review(added(f"m{number}.py", "print(1)"))).findings
        await feedback.decide(office.caller(), finding.id, Verdict("reject", "not_relevant", reach=reach))
    assert "mute" not in [memory.type for memory in (await office.memories()).values()]


async def test_a_colleagues_objection_stays_in_their_name_when_someone_else_rejects(office):
    [finding] = (await office.review(added("a.py", "print(1)"))).findings
    objection = Verdict("reject", "other", "It is the tool's output.", reach="code", said_by=GRACE.signature)
    effect = await feedback.decide(office.caller(), finding.id, objection)
    assert (effect.created.said_by, effect.created.code) == (GRACE.signature, "print(1)")
