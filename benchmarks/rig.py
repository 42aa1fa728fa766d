"""What the benchmarks share: a real Hindsight, a throwaway install, and made-up but plausible input."""

import argparse
import os
import random
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from bot.memory.drafts import Draft
from bot.memory.hindsight.embedded.server import EmbeddedServer, Endpoint
from bot.memory.records import Scope
from tests.harness.changes import added
from tests.harness.office import REPO
from tests.harness.processes import OURS

_NOUNS = [
    "invoice",
    "account",
    "session",
    "refund",
    "ledger",
    "coupon",
    "report",
    "shipment",
    "payload",
    "queue",
    "cache",
    "index",
    "tenant",
    "upload",
    "export",
    "schedule",
    "webhook",
    "cursor",
    "profile",
    "balance",
]
_VERBS = ["validate", "load", "store", "retry", "render", "parse", "merge", "batch", "expire", "publish"]
_HOW = (
    "inside one transaction",
    "with an explicit timeout",
    "before the response is sent",
    "through the shared client",
    "in a background job",
    "with bounded memory",
    "using UTC",
    "behind a feature flag",
)


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--home", type=Path, help="use this data folder's embedded server, and leave it up")


@asynccontextmanager
async def hindsight(home: Path | None) -> AsyncIterator[Endpoint]:
    with tempfile.TemporaryDirectory() as scratch:
        server = EmbeddedServer(home or Path(scratch), lambda text: print(text, file=sys.stderr))
        try:
            yield await server.ensure()
        finally:
            if home is None:
                await server.destroy()


@asynccontextmanager
async def install(home: Path | None) -> AsyncIterator[dict[str, str]]:
    """The settings of an empty install. The machine's own are set aside."""
    for name in [name for name in os.environ if name.startswith(OURS)]:
        del os.environ[name]
    async with hindsight(home) as endpoint:
        with tempfile.TemporaryDirectory() as scratch:
            yield {
                "PRECEDENT_HOME": f"{scratch}/home",
                "HINDSIGHT_URL": endpoint.url,
                "HINDSIGHT_API_KEY": endpoint.key,
            }


def instant_model(groq) -> dict[str, str]:
    return {
        "GROQ_API_KEY": groq.api_key,
        "GROQ_BASE_URL": groq.url,
        "PRECEDENT_TOKENS_PER_MINUTE": "100000000",
    }


def rules(count: int, seed: int = 0) -> list[Draft]:
    pick = random.Random(seed).choice
    return [
        Draft(
            f"Always {pick(_VERBS)} the {pick(_NOUNS)} {pick(_NOUNS)} {pick(_HOW)}, and never {pick(_VERBS)} "
            f"a {pick(_NOUNS)} {pick(_HOW)}.",
            scope=Scope(REPO),
            cues=tuple(f"{pick(_VERBS)}_{pick(_NOUNS)}" for _ in range(20)),
        )
        for _ in range(count)
    ]


def change(lines: int, files: int = 1, seed: int = 0) -> str:
    """Python that differs with the seed, with one `print()` in each file."""
    pick = random.Random(seed).choice

    def function(n: int) -> list[str]:
        noun, verb = pick(_NOUNS), pick(_VERBS)
        return [
            f"def {verb}_{noun}_{n}({noun}, {pick(_NOUNS)}_client):",
            f"    result = {noun}.{pick(_VERBS)}(limit={n}, field={pick(_NOUNS)!r})",
            f"    if result.{pick(_NOUNS)} is None:",
            f"        raise LookupError({noun}.identifier)",
            f"    return {pick(_VERBS)}_{pick(_NOUNS)}(result)",
        ]

    def body() -> list[str]:
        return [line for n in range(lines // files // 5) for line in function(n)][:-1]

    return "".join(
        added(f"app/s{seed}_{pick(_NOUNS)}_{n}.py", *body(), "    print(result)") for n in range(files)
    )


def show(name: str, figure: str, target: str, met: bool) -> None:
    print(f"{'ok  ' if met else 'MISS'}  {name}: {figure} (target: {target})", flush=True)
