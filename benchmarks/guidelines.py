"""How well `learn` tells rules from the rest of a guideline file.

    python -m benchmarks.guidelines 'clones/{repo}' [--exchange FOLDER] [--errors]

guidelines.jsonl names public repositories, each with a commit and the lines of the paragraphs and list items
that state a rule. A model wrote those labels from the files alone. `{repo}` stands for OWNER+NAME of a clone.

Precision is the share of offered statements that start in a labelled passage. Recall is the share of passages
in which one starts. The wording rules were tuned on every second repository. The configured model is scored
as well. With --exchange, its requests are written to a folder instead: put the reply to X.request.txt in
X.answer.json, and run it again.
"""

import argparse
import asyncio
import json
import os
import tempfile
from collections import Counter
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from benchmarks.quality import Exchange
from bot.clock import Clock
from bot.learn import sources
from bot.learn.imports.entries import ImportSet
from bot.memory.records import Scope
from bot.repos.clone import Clone
from bot.services import open_services
from bot.settings import load_settings

LABELS = Path(__file__).with_suffix(".jsonl")


async def labelled_files(row: dict, clones: str) -> ImportSet:
    tree = Clone.open(clones.format(repo=row["repo"].replace("/", "+"))).tree(row["commit"])
    found = (await sources.in_tree(tree, Scope(row["repo"]))).files
    return replace(found, files=[file for file in found.files if file.name in row["rules"]])


def score(row: dict, found: ImportSet, show_errors: bool) -> Counter:
    counts = Counter(passages=sum(map(len, row["rules"].values())))
    for file in found.files:
        reached = set()
        for entry in (*file.entries, *file.left_out):
            line = int(entry.draft.source.rpartition(":")[2])
            passages = {first for first, last in row["rules"][file.name] if first <= line <= last}
            if not entry.left_out:
                counts.update(offered=1, right=bool(passages))
                reached |= passages
            if show_errors and bool(passages) == bool(entry.left_out):
                print(
                    f"{row['repo']} {entry.draft.source} ({entry.left_out or 'offered'}): {entry.draft.text}"
                )
        counts["found"] += len(reached)
    return counts


def report(name: str, counts: Counter) -> None:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]}/{counts[whole]} ({counts[part] / max(counts[whole], 1):.0%})"

    print(f"{name}: precision {share('right', 'offered')}, recall {share('found', 'passages')}")


async def measure(options: argparse.Namespace, stack: AsyncExitStack) -> None:
    rows = [json.loads(line) for line in LABELS.read_text().splitlines()]
    read = [(row, await labelled_files(row, options.clones)) for row in rows]
    report("wording, tuned on", sum((score(*each, options.errors) for each in read[::2]), Counter()))
    report("wording, not tuned on", sum((score(*each, False) for each in read[1::2]), Counter()))

    exchange = options.exchange and Exchange(options.exchange, {"rules": []})
    os.environ.update(await exchange.settings(stack) if exchange else {})
    os.environ["PRECEDENT_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
    services = await stack.enter_async_context(open_services(load_settings(), Clock(), print))
    if services.model:
        chosen = [(row, await sources.chosen_by_model(found, services.model)) for row, found in read]
        if exchange and exchange.waiting:
            print(f"{exchange.waiting} requests wait for an answer in {options.exchange}.")
        else:
            report("the model, on all", sum((score(*each, False) for each in chosen), Counter()))


async def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("clones", help="such as clones/{repo}, for OWNER+NAME")
    parser.add_argument("--exchange", type=Path, help="a folder for the model's requests and answers")
    parser.add_argument("--errors", action="store_true", help="list the mistakes in the tuning half")
    async with AsyncExitStack() as stack:
        await measure(parser.parse_args(), stack)


if __name__ == "__main__":
    asyncio.run(main())
