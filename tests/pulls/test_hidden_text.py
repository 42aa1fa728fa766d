"""Whatever wrote it, a memory's text reaches only those who may see it."""

import inspect
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.checks.types import Check
from bot.forges.forge import Forge
from bot.forges.markdown import escape
from bot.forges.types import Comment
from bot.memory import editing, forgetting
from bot.memory.audience import FORGE_TEXTS
from bot.memory.quoting import without_quotes
from bot.review import reviews
from bot.slack import markup
from tests.harness.changes import added, flagging
from tests.harness.office import REPO, inside

# A rule, a sentence around a quotation, and a word of the rule that must never be seen.
SCRIPTS = {
    "english": (
        "Refunds above the Zanzibar limit need a second approver",
        "Note that {}, so fix it.",
        "Zanzibar",
    ),
    "russian": ("Возвраты выше лимита Занзибара требуют второй подписи", "Учтите: {}, увы.", "Занзибара"),
    "japanese": (
        "返金処理では必ず極秘台帳の承認番号を記録する",
        "この行は{}という規則に反します。",
        "極秘台帳",
    ),
    "chinese": ("退款必须先写入机密账本再通知财务", "根据约定{}所以请修改。", "机密账本"),
    "korean": ("환불은 반드시 비밀장부에 기록한다", "규칙상 {}는 점에 유의하세요.", "비밀장부"),
    "thai": ("การคืนเงินต้องบันทึกในสมุดลับทุกครั้ง", "ตามกฎ{}ดังนั้นโปรดแก้ไข", "สมุดลับ"),
    "hindi": ("हर वापसी गुप्त बही में दर्ज करनी होगी", "ध्यान दें कि {} इसलिए बदलें।", "गुप्त"),
}
REFUND = {"pay.py": "refund(order)\n"}


async def reword(office, key, text):
    await office.change(editing.edit, key, text=text, rationale=None)


@settings(max_examples=60, deadline=None, database=None)
@given(
    st.sampled_from([*SCRIPTS.values()]),
    st.sampled_from([str, escape, lambda text: markup.escape(text, 3000), str.upper]),
    st.text("ab_*&<`。はー \n", max_size=12),
)
def test_a_quotation_is_found_in_any_script_and_markup(script, render, noise):
    rule, sentence, secret = script
    left = without_quotes(render(f"{noise} {sentence.format(rule)} {noise}"), [rule])
    assert secret.lower() not in left.lower() and "…" in left
    assert without_quotes(text := f"{noise} {sentence.format(secret)}", [rule]) == text


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (
            "Call `requests.get(url, timeout=10, verify=True)` here.",
            "requests.get(url, timeout=10, verify=True)",
        ),
        ("Wrap errors, never `if err != nil { return nil, err }`.", "if err != nil { return nil, err }"),
        ("Floats should not be used in the ledger.", "A bare except should not be used in the worker."),
        ("返金処理では必ず承認番号を記録してください。", "例外は握りつぶさず記録してください。"),
    ],
)
def test_code_and_common_words_are_no_quotation(rule, text):
    assert without_quotes(text, [rule]) == text


def test_a_forge_takes_no_text_under_a_name_that_the_screen_does_not_know():
    names = {
        name
        for _, method in inspect.getmembers(Forge, inspect.iscoroutinefunction)
        for name, parameter in inspect.signature(method).parameters.items()
        if parameter.annotation in (str, str | None)
    }
    identifiers = "repo sha cursor pulls_cursor comments_cursor thread comment_id path branch ref base"
    assert names - set(identifiers.split()) <= set(FORGE_TEXTS)


@pytest.mark.parametrize("readers", ["private", "public", "unwatched"])
async def test_every_write_shows_a_memory_only_to_those_who_may_see_it(host, watch, readers):
    repo = "acme/other" if readers == "unwatched" else REPO
    host.set_files(repo, {"README.md": "Pay\n"}, private=readers != "public")
    site = await watch()
    host.open_pull(repo, 7, REFUND)
    forge = site.services.forges[host.name]
    link = forge.pull_link(repo, 7)
    origins = {"team": {"repo": None}, "repo": {"repo": repo}, "elsewhere": {"repo": "acme/web"},
               "private": {"repo": repo, "by": inside("G1")}}  # fmt: skip
    for (origin, scope), (name, (rule, sentence, secret)) in product(origins.items(), SCRIPTS.items()):
        await site.office.teach(rule, **scope)
        [key] = await site.services.catalog.memories()
        author = inside("G1")
        if len(name) % 2:
            await site.office.change(editing.edit, key, text="Think.", rationale=None, by=author)
        text, start = sentence.format(rule), len(host.requests)
        posted = await forge.add_comment(link, escape(text))
        if name == "japanese":
            await forge.edit_comment(link, posted.id, body=text)
            await forge.reply(link, None, text)
            sha = (await forge.pull_request(link)).sha
            await forge.submit_review(link, sha, text, [Comment("pay.py", 1, text, replacement=f"# {rule}")])
        sent = [str(request.payload) for request in host.requests[start:] if request.payload]
        may_see = readers == "private" and origin in ("team", "repo")
        assert any(secret in body for body in sent) == may_see, (origin, name)
        await site.office.change(forgetting.forget, key, by=author)


async def test_a_check_does_not_pass_on_a_hidden_rule_in_the_models_suggestion(model, host, watch):
    rule = SCRIPTS["english"][0]
    host.repo(REPO).private = False
    site = await watch()
    await site.office.teach(rule, repo=None)
    comment = f"{(await site.services.forges[host.name].repository(REPO)).url}/pull/6#1"
    await site.office.teach(
        "Never call it.", repo=REPO, source_url=comment, check=Check("python", "refund($$$)")
    )
    model.reply = flagging("refund", kind="other", suggestion=f"Call the ledger. {rule}.")
    await site.open(REFUND)
    [comment] = site.inline()
    assert "found by a check" in comment.body and "Call the ledger" in comment.body
    assert "Zanzibar" not in site.written()


@pytest.mark.parametrize("script", ["english", "japanese", "chinese"])
async def test_a_finding_does_not_pass_on_an_earlier_wording(model, host, watch, script):
    rule, sentence, secret = SCRIPTS[script]
    host.repo(REPO).private = False
    site = await watch()
    await site.office.teach(rule, repo=None)
    await reword(site.office, "M1", "Ask finance first.")
    model.reply = flagging("refund", message=f"It is not checked. {sentence.format(rule)}", memory_ids=["M1"])
    await site.open(REFUND)
    assert "It is not checked" in site.inline()[0].body and secret not in site.written()


async def test_what_a_pull_request_already_says_is_not_hidden_from_it(host, watch):
    host.repo(REPO).private = False
    site = await watch()
    await site.open({"a.py": "print(1)\n"}, 6)
    message = (await site.reviews())[0].findings[0].message
    for rule in (message, "Always name the reason for a refund."):
        await site.office.teach(rule, repo=None)
    await site.open({"b.py": "print(2)\n"})
    assert escape(message) in site.inline()[0].body
    assert "…" not in await site.say("@precedent remember: always name the reason for a refund.")


@pytest.mark.parametrize("script", SCRIPTS)
async def test_forgetting_reaches_a_quotation_in_any_script(model, office, script):
    rule, sentence, secret = SCRIPTS[script]
    await office.teach(rule)
    model.reply = flagging("refund", message=sentence.format(rule))
    review = await office.review(added("pay.py", "refund(order)"))
    assert secret in review.findings[0].message
    await office.change(forgetting.forget, "M1")
    assert secret not in (await reviews.get(office.caller(), review.id)).findings[0].message


@pytest.mark.slow
async def test_a_channel_is_not_shown_a_private_memory_but_may_teach_the_same_words(
    slack, model, bot, office
):
    rule, sentence, secret = SCRIPTS["japanese"]
    for text in (rule, other := "Every payout needs the name of its approver."):
        await office.teach(text, repo=None, by=inside("G9"))
    model.reply = flagging("refund", message=f"Unchecked. {sentence.format(rule)}")
    await slack.command("/review " + added("pay.py", "refund(order)"))
    assert secret not in (await slack.message("Unchecked")).text
    await slack.command(f"/review teach {other}")
    await slack.message(other)
