"""How much of what the model is sent is memory, with 400 real rules of which a quarter are path-scoped."""

import argparse
import asyncio
import json
import random
import re
from pathlib import Path

from benchmarks import rig
from bot.memory import editing
from bot.memory.drafts import Draft
from bot.memory.records import Scope
from tests.fakes.clock import SimulatedClock
from tests.fakes.groq import FakeGroq
from tests.harness.office import REPO, open_office

_MEMORY = re.compile(r"<team_memory>.*</team_memory>|(?<=, memories: )[^\n]*", re.S)


def rules(data: Path, diffs: list[str]) -> list[Draft]:
    """Each scoped rule covers the top folder of some changed file, so that all of them come into play."""
    chance = random.Random(0)
    rows = chance.sample((data / "reviews/conventions.jsonl").read_text().splitlines(), 400)
    folders = sorted({found for diff in diffs for found in re.findall(r"(?m)^\+\+\+ b/([^/\n]+)/", diff)})
    return [
        Draft(json.loads(row)["text"], scope=Scope(REPO, () if n % 4 else (f"{chance.choice(folders)}/**",)))
        for n, row in enumerate(rows)
    ]


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pulls/*.diff and reviews/conventions.jsonl")
    rig.add_server_options(parser)
    options = parser.parse_args()
    diffs = [path.read_text() for path in sorted(options.data.glob("pulls/*.diff"))]
    async with rig.install(options.home) as env:
        for limit in (8_000, 250_000):
            async with FakeGroq() as groq:
                settings = env | rig.instant_model(groq) | {"PRECEDENT_TOKENS_PER_MINUTE": str(limit)}
                async with open_office(
                    settings | {"PRECEDENT_REVIEW_TOKENS": "1000000"}, SimulatedClock()
                ) as office:
                    if not await office.memories():
                        await office.ledger.write(
                            editing.insert, rules(options.data, diffs), "bench", office.clock.now()
                        )
                        await office.index()
                    for diff in diffs:
                        review = await office.review(diff)
                        while review.resume_at:
                            await office.clock.sleep((review.resume_at - office.clock.now()).total_seconds())
                            review = await office.carry_on(review)
            texts = [message["content"] for request in groq.requests for message in request["messages"]]
            share = sum(len(found) for text in texts[1::2] for found in _MEMORY.findall(text)) / sum(
                map(len, texts)
            )
            tokens = sum(map(groq.prompt_tokens, groq.requests))
            figure = f"{share:.0%} of the text, in {len(groq.requests)} requests and {tokens:,} prompt tokens"
            rig.show(f"Memory at {limit:,} tokens a minute", figure, "25%", share <= 0.25)


if __name__ == "__main__":
    asyncio.run(main())
