"""How many of the team rules that real pull requests break reach the model, and how many it flags.

FOLDER holds NAME.diff for each, and rules.jsonl with `pull`, `repo`, `style`, `text`, `paths` and `files`
(where a finding may sit). A change keeps a rule of the style `kept`, and breaks any other. 300 rules from
../reviews/conventions.jsonl are stored beside them, team-wide. The configured model writes the cues and
reviews. With --exchange and --cue-exchange, requests are written to folders instead: put the reply to
X.request.txt in X.answer.json, and run it again. Whoever answers for the cues must not have seen the diffs.
"""

import argparse
import asyncio
import json
import os
import random
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks import rig
from benchmarks.exchange import Exchange
from bot.clock import Clock
from bot.memory import cues, editing
from bot.memory.drafts import Draft
from bot.memory.records import Scope
from bot.memory.words import table
from bot.review import records
from bot.review.breaches import find_breaches
from bot.review.loading import load
from bot.review.preparing import recall
from tests.harness.office import Office, open_office

_OTHERS = 300
_CEILING = 1_000_000


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().split("\n") if line]


async def store(office: Office, folder: Path) -> list[dict]:
    """The folder's rules, each with its `id`. All are shuffled, so that no id or date tells them apart."""
    chance, rules = random.Random(0), read_lines(folder / "rules.jsonl")
    others = chance.sample(read_lines(folder.parent / "reviews/conventions.jsonl"), _OTHERS)
    rows = chance.sample(rules + others, len(rules) + len(others))
    drafts = [
        Draft(
            row["text"], scope=Scope(row["repo"].lower(), tuple(row["paths"])) if "pull" in row else Scope()
        )
        for row in rows
    ]
    saved = await office.ledger.write(editing.insert, drafts, "benchmark", office.clock.now())
    return [row | {"id": memory.id} for row, memory in zip(rows, saved, strict=True) if "pull" in row]


async def review(office: Office, diff: str, repo: str, **order: bool) -> dict:
    result = await office.review(diff, repo=repo, **order)
    while result.resume_at:
        await office.clock.sleep((result.resume_at - office.clock.now()).total_seconds())
        result = await office.carry_on(result)
    if result.status != "complete" or result.report.memory == "degraded":
        print(f"{result.id} of {repo}: {result.status}, memory {result.report.memory}", file=sys.stderr)
    return result.as_json()


async def review_apart(office: Office, diff: str, repo: str) -> dict:
    """The design to compare with: one request for defects, with no rules, and another for the same rules."""
    result, services = await review(office, diff, repo, use_memory=False), office.services
    queued = await office.ledger.read(records.load_review, await office.queue(diff, repo=repo))
    work = await load(services, queued)
    await recall(work, services.recaller)
    files, rules = [each.file for each in work.files], {m.id: m for f in work.files for m in f.recalled}
    found = await find_breaches(services, files, [*rules.values()], use="review", repo=repo, tokens=_CEILING)
    result["findings"] += [finding.as_json() for finding in found.findings]
    result["tokens"] += found.tokens
    for file in result["files"]:
        file["recalled"] = list(rules)
    return result


async def review_all(options: argparse.Namespace, names: list[str] | None) -> tuple[list[dict], dict]:
    """The rules of these pull requests, and each one's review as JSON."""
    async with AsyncExitStack() as stack:
        env = {
            "PRECEDENT_HOME": stack.enter_context(tempfile.TemporaryDirectory()),
            "PRECEDENT_DATABASE_URL": "",
            "PRECEDENT_REVIEW_TOKENS": str(_CEILING),
        }
        reviewer = options.exchange and Exchange(options.exchange, {"findings": []})
        writer = options.cue_exchange and Exchange(options.cue_exchange, {"rules": []})
        if not (reviewer and (writer or options.no_cues)) and (
            reviewer or not os.environ.get("GROQ_API_KEY")
        ):
            sys.exit("Set GROQ_API_KEY in the environment, or give both --exchange and --cue-exchange.")
        env |= await reviewer.settings(stack, rules=writer or reviewer) if reviewer else {}
        if not options.words_alone:
            server = await stack.enter_async_context(rig.hindsight(options.home))
            env |= {"HINDSIGHT_URL": server.url, "HINDSIGHT_API_KEY": server.key}
        office = await stack.enter_async_context(open_office(env, Clock()))
        rules = await store(office, options.folder)
        if not options.no_cues:
            await cues.prepare(office.caller())
        if writer:
            writer.stop_if_waiting()
        if options.words_alone:
            office.services.search_by_words()
        else:
            stack.push_async_callback(office.services.index.drop)
            await office.index()
        repos = {rule["pull"]: rule["repo"].lower() for rule in rules}
        reviews = {
            name: await (review_apart if options.apart else review)(
                office, (options.folder / f"{name}.diff").read_text(), repos[name]
            )
            for name in names or sorted(repos)
        }
    rules = [rule for rule in rules if rule["pull"] in reviews]
    if reviewer and reviewer.waiting:
        print(
            table([{key: row[key] for key in ("style", "rules", "reached")} for row in tally(rules, reviews)])
        )
        reviewer.stop_if_waiting()
    return rules, reviews


def reached(rule: dict, result: dict) -> bool:
    return any(rule["id"] in file["recalled"] for file in result["files"] if file["path"] in rule["files"])


def flagged(rule: dict, result: dict) -> bool:
    """A breach counts only in the right file. A near miss counts wherever it is flagged."""
    paths = {finding["path"] for finding in result["findings"] if rule["id"] in finding["memory_ids"]}
    return bool(paths if rule["style"] == "kept" else paths & set(rule["files"]))


def tally(rules: list[dict], reviews: dict) -> list[dict]:
    broken = [rule for rule in rules if rule["style"] != "kept"]
    groups = {
        style: [r for r in broken if r["style"] == style] for style in sorted({r["style"] for r in broken})
    }
    groups |= {"all broken": broken, "near misses": [rule for rule in rules if rule["style"] == "kept"]}
    return [
        {"style": name, "rules": len(group)}
        | {test.__name__: sum(test(r, reviews[r["pull"]]) for r in group) for test in (reached, flagged)}
        for name, group in groups.items()
    ]


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path)
    parser.add_argument("--exchange", type=Path, help="a folder for the reviewer's requests and answers")
    parser.add_argument("--cue-exchange", type=Path, help="the same for the writer of cues")
    parser.add_argument("--no-cues", action="store_true", help="as before any cue is written")
    parser.add_argument("--words-alone", action="store_true", help="with no search server")
    parser.add_argument("--apart", action="store_true", help="ask about defects and rules separately")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    rig.add_server_options(parser)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    options = parser.parse_args()
    rules, reviews = await review_all(options, options.only)
    *_, broken, kept = rows = tally(rules, reviews)
    print(table(rows))
    for name, row, key, least, most in (
        ("Broken rules that reached the model", broken, "reached", 0.96, 1),
        ("Broken rules flagged", broken, "flagged", 0.9, 1),
        ("Near misses flagged", kept, "flagged", 0, 0.05),
    ):
        share = row[key] / max(row["rules"], 1)
        rig.show(
            name, f"{share:.0%}", f"{least:.0%}" if least else f"at most {most:.0%}", least <= share <= most
        )
    labelled = {(rule["pull"], rule["id"]) for rule in rules}
    cited = {(name, key) for name, r in reviews.items() for f in r["findings"] for key in f["memory_ids"]}
    tokens = sum(result["tokens"] for result in reviews.values())
    print(f"{len(reviews)} reviews, {tokens:,} tokens, {len(cited - labelled)} citations of unlabelled rules")


if __name__ == "__main__":
    asyncio.run(main())
