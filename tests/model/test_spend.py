import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from bot.memory.records import Viewer
from bot.model import spend
from bot.model.errors import CutOff
from bot.settings import Settings
from tests.model.asking import ask
from tests.store.write_ledger import LEDGERS


async def spent(office, viewer=None, **where):
    services = office.services
    return await services.ledger.read(spend.by_use, services.settings, (viewer or Viewer()).may_use, **where)


async def test_every_request_counts_under_its_use_even_one_that_failed(model, opening):
    office = await opening(PRECEDENT_PRICE_IN="1", PRECEDENT_PRICE_OUT="10")
    reply = await ask(office.services.model, use="talk", repo="acme/pay")
    model.fail_next("cut_off")
    with pytest.raises(CutOff) as failure:
        await ask(office.services.model, use="audit", repo="acme/web")

    uses, prompt = await spent(office), model.prompt_tokens(model.requests[0])
    assert {use: total.tokens for use, total in uses.items()} == {
        "review": 0, "talk": reply.tokens, "learn": 0, "cues": 0, "audit": failure.value.tokens, "try": 0,
    }  # fmt: skip
    assert uses["audit"].dollars == pytest.approx((prompt + 500 * 10) / 1e6)
    for narrowed in (await spent(office, repo="acme/pay"), await spent(office, Viewer(repos=("*/pay",)))):
        assert [use for use, total in narrowed.items() if total.tokens] == ["talk"]
    assert not (await spent(office, since=office.services.clock.now() + timedelta(1)))["talk"].tokens


@pytest.mark.parametrize(
    ("settings", "price"),
    [
        ({}, (0.15, 0.6)),
        ({"GROQ_BASE_URL": "https://api.groq.com/openai/v1", "price_out": 1}, (0.15, 1)),
        ({"model": "another"}, None),
        ({"GROQ_BASE_URL": "http://localhost:11434/v1"}, None),
        ({"model": "another", "price_in": 2}, None),
        ({"model": "another", "price_in": 0, "price_out": 0}, (0, 0)),
    ],
)
def test_a_price_is_given_only_where_it_is_known(settings, price):
    assert spend.price(Settings(**settings)) == price


async def test_the_reviews_of_an_earlier_release_still_count(env, opening):
    (home := Path(env["PRECEDENT_HOME"])).mkdir()
    with closing(sqlite3.connect(home / "ledger.db")) as ledger:
        ledger.executescript((LEDGERS / "0.2.0.sql").read_text())
        (tokens,) = ledger.execute("SELECT sum(tokens) FROM review").fetchone()
    assert (await spent(await opening()))["review"].tokens == tokens > 0
