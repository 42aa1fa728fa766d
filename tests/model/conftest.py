import pytest

from bot.model.client import Model
from bot.model.pacer import Pacer
from tests.fakes.clock import SimulatedClock
from tests.fakes.groq import FakeGroq, MemoryState


@pytest.fixture
async def clock():
    return SimulatedClock()


@pytest.fixture
def state():
    return MemoryState()


@pytest.fixture
async def groq(clock):
    async with FakeGroq(clock=clock, api_key="the-right-key") as fake:
        yield fake


@pytest.fixture
async def connect(groq, clock, state):
    """Each call stands for another process: its own client and pacer, and the same shared state."""
    models = []

    def build(tokens_per_minute=8000, **changes):
        settings = {"api_key": groq.api_key, "base_url": groq.url, "name": "openai/gpt-oss-120b"} | changes
        models.append(Model(**settings, pacer=Pacer(state, clock, tokens_per_minute), clock=clock))
        return models[-1]

    yield build
    for model in models:
        await model.aclose()
