"""Precision, recall, F1 and tokens of reviews, on pull requests with known faults.

FOLDER holds NAME.diff for each, and pulls.jsonl with `name`, `repo`, `base`, `head` and `faults` (each
`text`, `path`, `line`). The configured model reviews, and then matches findings to faults. With --exchange,
requests are written to a folder instead: put the reply to X.request.txt in X.answer.json, and run it again.
With --rules, the team of `benchmarks.rules` reviews, with the same requests. Else memory is off.
"""

import argparse
import asyncio
import json
import os
import shlex
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import BaseModel

from benchmarks import rules
from benchmarks.exchange import Exchange
from bot.clock import Clock
from bot.model.schema import strict_object
from bot.services import open_services
from bot.settings import load_settings

_JUDGE = """\
Match a code review's findings to a list of known faults. A finding matches a fault only if both describe \
the same underlying problem, so that fixing one fixes the other. The same line alone is no match. \
List every pair."""
_PAIR = strict_object(finding={"type": "integer"}, fault={"type": "integer"})
_SCHEMA = strict_object(matches={"type": "array", "items": _PAIR})


class _Pair(BaseModel):
    finding: int
    fault: int


class _Matches(BaseModel):
    matches: list[_Pair]


async def review(pull: dict, options: argparse.Namespace, env: dict[str, str]) -> dict:
    source, folder = (
        str(options.folder.resolve() / f"{pull['name']}.diff"),
        Path(env["PRECEDENT_HOME"]).parent,
    )
    if options.clones:
        source = f"{pull['base']}...{pull['head']}"
        folder = options.clones.format(repo=pull["repo"].replace("/", "+"))
    command = [*shlex.split(options.program), "review", source, "--json", "--no-memory", "--wait"]
    process = await asyncio.create_subprocess_exec(
        *command, env=env, cwd=folder, stdout=asyncio.subprocess.PIPE
    )
    result = json.loads((await process.communicate())[0])
    if result["status"] != "complete":
        print(f"{pull['name']}: {result['status']}. {result['error'] or ''}", file=sys.stderr)
    return result


async def without_memory(pulls: list[dict], options: argparse.Namespace, home: str) -> list[dict]:
    reviewer = options.exchange and Exchange(options.exchange, {"findings": []})
    async with AsyncExitStack() as stack:
        env = os.environ | {"PRECEDENT_REVIEW_TOKENS": "1000000", "PRECEDENT_HOME": home}
        env |= await reviewer.settings(stack) if reviewer else {}
        reviews = [await review(pull, options, env) for pull in pulls]
    if reviewer:
        reviewer.stop_if_waiting()
    return reviews


def _numbered(items: list[dict], words: str) -> list[str]:
    return [
        f"{n}. {item['path']}:{item['line']}: {' '.join(item[words].split())}" for n, item in enumerate(items)
    ]


async def match(model, pull: dict, findings: list[dict]) -> set[tuple[int, int]]:
    if not findings:
        return set()
    lines = [
        "Known faults:",
        *_numbered(pull["faults"], "text"),
        "",
        "Findings:",
        *_numbered(findings, "message"),
    ]
    reply = await model.ask(
        system=_JUDGE,
        user="\n".join(lines),
        schema=_SCHEMA,
        reply_type=_Matches,
        max_output=1500,
        patience=3600,
    )
    return {
        (pair.finding, pair.fault) for pair in reply.value.matches if 0 <= pair.fault < len(pull["faults"])
    }


def score(name: str, rows: list[tuple[int, set[tuple[int, int]]]], faults: int) -> None:
    """Each row has how many of a review's findings count, and the matches of all of them."""
    findings = sum(shown for shown, _ in rows)
    right = sum(len({finding for finding, _ in pairs if 0 <= finding < shown}) for shown, pairs in rows)
    found = sum(len({fault for finding, fault in pairs if 0 <= finding < shown}) for shown, pairs in rows)
    precision, recall = right / max(findings, 1), found / faults
    f1 = 2 * precision * recall / (precision + recall or 1)
    print(f"{name}: {findings} findings, precision {precision:.0%}, recall {recall:.0%}, F1 {f1 * 100:.0f}")


async def measure(options: argparse.Namespace, stack: AsyncExitStack) -> None:
    pulls = [json.loads(line) for line in (options.folder / "pulls.jsonl").read_text().splitlines()]
    pulls = [pull for pull in pulls if not options.only or pull["name"] in options.only]
    scratch = stack.enter_context(tempfile.TemporaryDirectory())
    os.environ |= {
        "PRECEDENT_HOME": f"{scratch}/judge",
        "PRECEDENT_DATABASE_URL": "",
    }
    if options.rules:
        reviews = list((await rules.review_all(options, [pull["name"] for pull in pulls]))[1].values())
    else:
        reviews = await without_memory(pulls, options, f"{scratch}/reviews")
    judge = options.judge_exchange and Exchange(options.judge_exchange, {"matches": []})
    os.environ |= await judge.settings(stack) if judge else {}
    model = (await stack.enter_async_context(open_services(load_settings(), Clock(), print))).model
    everything = [result["findings"] + result.get("doubtful", []) for result in reviews]
    matches = [await match(model, pull, findings) for pull, findings in zip(pulls, everything, strict=True)]
    if judge:
        judge.stop_if_waiting()

    faults = sum(len(pull["faults"]) for pull in pulls)
    score(
        "Shown",
        [(len(result["findings"]), pairs) for result, pairs in zip(reviews, matches, strict=True)],
        faults,
    )
    score("With the doubtful", list(zip(map(len, everything), matches, strict=True)), faults)
    tokens, dropped = (sum(result[name] for result in reviews) for name in ("tokens", "dropped"))
    print(f"{faults} known faults, {tokens:,} tokens, {dropped} findings without evidence")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    rules.add_options(parser)
    parser.add_argument("--rules", action="store_true", help="with the folder's rules and 300 others stored")
    parser.add_argument("--clones", help="such as clones/{repo}, for OWNER+NAME: review there, with context")
    parser.add_argument("--program", default=f"{sys.executable} -m bot", help="another release's command")
    parser.add_argument("--judge-exchange", type=Path, help="a folder for the judge's requests and answers")
    options = parser.parse_args()
    if not (os.environ.get("GROQ_API_KEY") or (options.exchange and options.judge_exchange)):
        sys.exit("Set GROQ_API_KEY in the environment, or give both --exchange and --judge-exchange.")
    async with AsyncExitStack() as stack:
        await measure(options, stack)


if __name__ == "__main__":
    asyncio.run(main())
