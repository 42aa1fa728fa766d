"""How often a real hunk recalls the convention that its reviewers raised, and how fast.

    python -m benchmarks.recall DATA_FOLDER [--memories 10000]

The folder holds conventions.jsonl and queries.jsonl. Everything runs through the ledger, the indexer
and a real Hindsight. Every second repository, by name, was held out while the ranking was tuned.
"""

import argparse
import asyncio
import json
import re
import statistics
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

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

_CODE_NAME = re.compile(r"\b(?:[a-z]+[A-Z]\w+|[A-Za-z]+_\w+|[A-Za-z]{2,}\.[A-Za-z]\w+)")
"""Picks the cases of `path_scoped`, apart from how the ranking finds names."""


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


def changes(queries: list[Row], files: int) -> Iterator[list[Row]]:
    """Hunks of one repository, put together. They are unrelated, unlike the files of a real change."""
    for repo in sorted({query["repo"] for query in queries}):
        own = [query for query in queries if query["repo"] == repo]
        yield from (own[start : start + files] for start in range(0, len(own), files))


async def ask(recaller: Recaller, rules: list[Row], queries: list[Row], files: int = 1) -> list[Result]:
    ids = {rule["id"]: f"M{number}" for number, rule in enumerate(rules, 1)}
    results = []
    for change in changes(queries, files):
        diffs, began = [as_file(query) for query in change], time.perf_counter()
        recall = await recaller.recall(diffs, change[0]["repo"].lower(), None)
        seconds = time.perf_counter() - began
        for query, memories in zip(change, recall.by_file, strict=True):
            wanted = {ids[rule] for rule in query["relevant"]}
            rank = next((rank for rank, found in enumerate(memories[:10], 1) if found.id in wanted), None)
            results.append(Result(query["repo"], rank, seconds, recall.degraded))
    return results


def quality(results: list[Result]) -> str:
    ranks = [result.rank for result in results if result.rank]
    return (
        f"top 3 {sum(rank <= 3 for rank in ranks) / len(results):.1%}, "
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


def server_seconds(endpoint: Endpoint) -> float:
    """Used so far by Hindsight and the PostgreSQL processes that serve it."""
    sockets, port = psutil.net_connections("tcp"), urlsplit(endpoint.url).port
    server = {each.pid for each in sockets if each.laddr.port == port and each.status == "LISTEN"}
    outgoing = {each.laddr for each in sockets if each.pid in server and each.laddr.port != port}
    total = 0.0
    for pid in server | {each.pid for each in sockets if each.raddr in outgoing}:
        with suppress(psutil.Error):
            total += sum(psutil.Process(pid).cpu_times()[:2])
    return total


async def cost(endpoint: Endpoint, recaller: Recaller, queries: list[Row], count: int, rounds: int) -> str:
    files = [as_file(queries[place % len(queries)]) for place in range(count * rounds)]
    servers, own, began = server_seconds(endpoint), time.process_time(), time.perf_counter()
    recalls = [await recaller.recall(files[start::rounds], None, None) for start in range(rounds)]
    took, own = time.perf_counter() - began, time.process_time() - own
    servers = server_seconds(endpoint) - servers
    return (
        f"{count} files at once: {took / rounds * 1000:.0f} ms; processor time {own / rounds * 1000:.0f} ms "
        f"here and {servers / rounds * 1000:.0f} ms in Hindsight; {sum(r.degraded for r in recalls)} degraded"
    )


async def compare(catalog: Catalog, index: Index, rules: list[Row], queries: list[Row]) -> None:
    held_out = sorted({query["repo"] for query in queries})[1::2]
    for name, search, files in (
        ("Each rule under its repository", index, 1),
        ("The same, four files to a change", index, 4),
        ("The same, ten files to a change", index, 10),
        ("The same, by words alone", None, 1),
    ):
        results = await ask(Recaller(catalog, search), rules, queries, files)
        print(f"{name}: {quality(results)}; {speed(results)}")
        print(f"  tuned on: {quality([result for result in results if result.repo not in held_out])}")
        print(f"  held out: {quality([result for result in results if result.repo in held_out])}")


async def scoped(endpoint: Endpoint, rules: list[Row], queries: list[Row]) -> None:
    drafts = [Draft(text_of(rule), scope=Scope(rule["repo"].lower())) for rule in rules]
    async with loaded(endpoint, drafts) as (catalog, index):
        await compare(catalog, index, rules, queries)


def naming_cases(rules: list[Row], queries: list[Row]) -> tuple[list[Row], list[Row]]:
    """Hunks that use a name from their rule: as found, and with a rule's quoted code added to any hunk."""
    names = {rule["id"]: set(_CODE_NAME.findall(text_of(rule))) for rule in rules}
    found = []
    for query in queries:
        code = "\n".join(line.text for line in as_file(query).lines() if line.mark != " ")
        if naming := [rule for rule in query["relevant"] if names[rule] & set(_CODE_NAME.findall(code))]:
            found.append(query | {"relevant": naming})
    quoting = [(rule, span[1]) for rule in rules if (span := re.search("`(.+?)`", rule["text"]))]
    hosts = [query for query in queries if as_file(query).language not in ("markdown", "text")]
    planted = [
        host | {"diff": f"{host['diff']}+{span}\n", "relevant": [rule["id"]]}
        for (rule, span), host in zip(quoting, hosts, strict=False)
    ]
    return found, planted


async def path_scoped(endpoint: Endpoint, rules: list[Row], queries: list[Row]) -> None:
    """400 rules in scope, every fourth of them for a folder that holds every file."""
    found, planted = naming_cases(rules, [query | {"path": f"src/{query['path']}"} for query in queries])
    needed = {rule for query in (*found, *planted) for rule in query["relevant"]}
    rules = sorted(rules, key=lambda rule: rule["id"] not in needed)[:400]
    drafts = [Draft(text_of(rule)) for rule in rules]
    drafts[::4] = [replace(draft, scope=Scope(paths=("src/**",))) for draft in drafts[::4]]
    async with loaded(endpoint, drafts) as (catalog, index):
        print("A rule that names the code, among 400 with a quarter path-scoped:")
        for name, cases in (("real hunks", found), ("planted lines", planted)):
            print(f"  {name}: {quality(await ask(Recaller(catalog, index), rules, cases))}")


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
        for count, rounds in ((1, 20), (4, 20), (10, 20), (900, 1)):
            print(f"  {await cost(endpoint, recaller, queries, count, rounds)}")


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
            await path_scoped(endpoint, rules, queries)
        await unscoped(endpoint, rules, queries, options.memories or len(rules))


if __name__ == "__main__":
    asyncio.run(main())
