"""How often a real hunk recalls the convention that its reviewers raised, and how fast.

    python -m benchmarks.recall DATA_FOLDER [--memories 10000]

The folder holds conventions.jsonl and queries.jsonl. Everything runs through the ledger, the indexer
and a real Hindsight. Every second repository, by name, was held out while the ranking was tuned.
"""

import argparse
import asyncio
import json
import statistics
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.rig import add_server_options, hindsight
from bot.clock import Clock
from bot.diffs.languages import language_of
from bot.diffs.types import FileDiff, Hunk, Line
from bot.memory import editing
from bot.memory.catalog import Catalog
from bot.memory.drafts import Draft
from bot.memory.hindsight.embedded.server import Endpoint
from bot.memory.hindsight.index import Index
from bot.memory.hindsight.indexer import Indexer
from bot.memory.records import Scope
from bot.memory.search.recall import Recaller
from bot.store.ledger import Ledger, sqlite_url

Row = dict[str, Any]


@dataclass(frozen=True)
class Result:
    repo: str
    rank: int | None
    seconds: float
    degraded: bool


@asynccontextmanager
async def loaded(endpoint: Endpoint, drafts: list[Draft]) -> AsyncIterator[tuple[Catalog, Index]]:
    """A throwaway ledger in which the drafts are M1, M2 and so on, all indexed."""
    with tempfile.TemporaryDirectory() as scratch:
        ledger = Ledger(sqlite_url(Path(scratch) / "ledger.db"))
        index = Index(ledger, url=endpoint.url, api_key=endpoint.key, server=None)
        try:
            await ledger.write(editing.insert, drafts, "benchmark", Clock().now())
            began = time.perf_counter()
            await Indexer(ledger, index, Clock()).sync()
            if len(drafts) >= 100:
                print(f"Indexed {len(drafts):,} memories in {time.perf_counter() - began:.0f} s.")
            yield Catalog(ledger), index
        finally:
            await index.drop()
            await index.aclose()
            ledger.close()


def as_file(query: Row) -> FileDiff:
    hunks: list[tuple[str, list[Line]]] = []
    for line in query["diff"].split("\n"):
        if line.startswith("@@"):
            hunks.append((line.split("@@", 2)[2].strip(), []))
        elif hunks and line[:1] in ("+", "-", " "):
            hunks[-1][1].append(Line(line[0], line[1:], None))
    parsed = tuple(Hunk(tuple(lines), heading) for heading, lines in hunks)
    return FileDiff(query["path"], language_of(query["path"]), parsed)


async def ask(recaller: Recaller, rules: list[Row], queries: list[Row]) -> list[Result]:
    ids = {rule["id"]: f"M{number}" for number, rule in enumerate(rules, 1)}
    results = []
    for query in queries:
        file, began = as_file(query), time.perf_counter()
        recall = await recaller.recall([file], query["repo"].lower(), None)
        seconds, wanted = time.perf_counter() - began, {ids[rule] for rule in query["relevant"]}
        rank = next((rank for rank, found in enumerate(recall.recalled[:10], 1) if found in wanted), None)
        results.append(Result(query["repo"], rank, seconds, recall.degraded))
    return results


def quality(results: list[Result]) -> str:
    ranks = [result.rank for result in results if result.rank]
    return (
        f"top 5 {sum(rank <= 5 for rank in ranks) / len(results):.1%}, "
        f"top 10 {len(ranks) / len(results):.1%}, "
        f"MRR@10 {sum(1 / rank for rank in ranks) / len(results):.3f} of {len(results)}"
    )


def speed(results: list[Result]) -> str:
    times = sorted(result.seconds * 1000 for result in results)
    return (
        f"median {statistics.median(times):.0f} ms, p95 {times[int(len(times) * 0.95)]:.0f} ms, "
        f"first {results[0].seconds * 1000:.0f} ms, {sum(result.degraded for result in results)} degraded"
    )


def text_of(rule: Row) -> str:
    return f"{rule['title']}. {rule['text']}"


async def scoped(endpoint: Endpoint, rules: list[Row], queries: list[Row]) -> None:
    drafts = [Draft(text_of(rule), scope=Scope(rule["repo"].lower())) for rule in rules]
    held_out = sorted({query["repo"] for query in queries})[1::2]
    async with loaded(endpoint, drafts) as (catalog, index):
        results = await ask(Recaller(catalog, index), rules, queries)
        print(f"Each rule under its repository: {quality(results)}; {speed(results)}")
        print(f"  tuned on: {quality([result for result in results if result.repo not in held_out])}")
        print(f"  held out: {quality([result for result in results if result.repo in held_out])}")
        await index.drop()
        print(f"  with the bank wiped: {quality(await ask(Recaller(catalog, index), rules, queries))}")


async def unscoped(endpoint: Endpoint, rules: list[Row], queries: list[Row], size: int) -> None:
    drafts = [Draft(text_of(rule)) for rule in rules]
    # Beyond the data's own rules, mixtures of them give the right size and vocabulary, but no labels.
    for extra in range(size - len(rules)):
        lap, place = divmod(extra, len(rules))
        drafts.append(
            Draft(f"{rules[place]['title']}. {rules[(place + 37 * (lap + 1)) % len(rules)]['text']}")
        )
    async with loaded(endpoint, drafts) as (catalog, index):
        recaller = Recaller(catalog, index)
        results = await ask(recaller, rules, queries)
        labelled = f"{quality(results)}; " if len(drafts) == len(rules) else ""
        print(f"All {len(drafts):,} in scope: {labelled}{speed(results)}")
        for count in (3, 10, 900):
            files = [as_file(queries[place % len(queries)]) for place in range(count)]
            began = time.perf_counter()
            recall = await recaller.recall(files, None, None)
            took = (time.perf_counter() - began) * 1000
            print(f"  {count} files at once: {took:.0f} ms{', degraded' if recall.degraded else ''}")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--memories", type=int, help="only time recall, with this many memories in scope")
    add_server_options(parser)
    options = parser.parse_args()
    rules, queries = (
        [json.loads(line) for line in (options.data / name).read_text().split("\n") if line]
        for name in ("conventions.jsonl", "queries.jsonl")
    )
    async with hindsight(options.home) as endpoint:
        if options.memories is None:
            await scoped(endpoint, rules, queries)
        await unscoped(endpoint, rules, queries, options.memories or len(rules))


if __name__ == "__main__":
    asyncio.run(main())
