"""A hosted Hindsight: its refusals, and what the probe says of its embedding model."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.errors import Unavailable
from bot.memory.hindsight.transport import Endpoint
from bot.settings import Settings


@pytest.mark.parametrize(
    ("status", "advice"), [(402, "Add credit"), (403, r"banks precedent-\S+ and \S+-probe\.")]
)
async def test_an_empty_balance_and_a_limited_key_get_their_own_advice(join, status, advice):
    async def refuse(_):
        return web.json_response({"detail": "Refused"}, status=status)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", refuse)
    async with TestServer(app, host="127.0.0.1") as server:
        with pytest.raises(Unavailable, match=advice):
            await join(Endpoint(str(server.make_url("")), "key")).index.probe()


async def test_the_embedded_model_scores_unrelated_sentences_below_the_default_threshold(join, hindsight):
    unrelated = await join(hindsight).index.probe()
    assert 0 < abs(unrelated) < Settings.model_fields["answer_similarity"].default
