"""Precision, recall, F1 and tokens of reviews, on pull requests with known faults.

FOLDER holds NAME.diff for each, and pulls.jsonl with `name`, `repo`, `base`, `head` and `faults` (each
`text`, `path`, `line`). The configured model reviews, and then matches findings to faults. With --exchange,
requests are written to a folder instead: put the reply to X.request.txt in X.answer.json, and run it again.
"""

import argparse
import asyncio
import hashlib
import json
import os
import shlex
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import BaseModel

from bot.clock import Clock
from bot.model.schema import strict_object
from bot.services import open_services
from bot.settings import load_settings
from tests.fakes.groq import FakeGroq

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


class Exchange:
    """A model made of files. A request is named by its text, so it says nothing of where it came from."""

    def __init__(self, folder: Path, nothing: dict) -> None:
        self.folder, self.nothing, self.waiting = folder, nothing, 0
        folder.mkdir(parents=True, exist_ok=True)

    def __call__(self, body: dict) -> str | dict:
        schema = json.dumps(body["response_format"]["json_schema"]["schema"])
        text = "\n\n".join(
            [*(f"# {m['role']}\n{m['content']}" for m in body["messages"]), f"# schema\n{schema}\n"]
        )
        name = hashlib.sha256(text.encode()).hexdigest()[:12]
        if (answer := self.folder / f"{name}.answer.json").exists():
            return answer.read_text()
        (self.folder / f"{name}.request.txt").write_text(text)
        self.waiting += 1
        return self.nothing

    async def settings(self, stack: AsyncExitStack) -> dict[str, str]:
        server = await stack.enter_async_context(FakeGroq(self))
        return {
            "GROQ_API_KEY": server.api_key,
            "GROQ_BASE_URL": server.url,
            "PRECEDENT_TOKENS_PER_MINUTE": "100000000",
        }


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
    reviewer = options.exchange and Exchange(options.exchange, {"findings": []})
    judge = options.judge_exchange and Exchange(options.judge_exchange, {"matches": []})
    env = (
        os.environ
        | {"PRECEDENT_REVIEW_TOKENS": "1000000", "PRECEDENT_HOME": f"{scratch}/reviews"}
        | (await reviewer.settings(stack) if reviewer else {})
    )
    os.environ |= await judge.settings(stack) if judge else {}
    model = (await stack.enter_async_context(open_services(load_settings(), Clock(), print))).model
    if model is None or "GROQ_API_KEY" not in env:
        sys.exit("Set GROQ_API_KEY in the environment, or give both --exchange and --judge-exchange.")

    reviews = [await review(pull, options, env) for pull in pulls]
    if reviewer and reviewer.waiting:
        sys.exit(f"{reviewer.waiting} requests in {reviewer.folder} wait for an answer.")
    everything = [result["findings"] + result.get("doubtful", []) for result in reviews]
    matches = [await match(model, pull, findings) for pull, findings in zip(pulls, everything, strict=True)]
    if judge and judge.waiting:
        sys.exit(f"{judge.waiting} requests in {judge.folder} wait for an answer.")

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
    parser.add_argument("folder", type=Path)
    parser.add_argument("--clones", help="such as clones/{repo}, for OWNER+NAME: review there, with context")
    parser.add_argument("--program", default=f"{sys.executable} -m bot", help="another release's command")
    parser.add_argument("--exchange", type=Path, help="a folder for the reviewer's requests and answers")
    parser.add_argument("--judge-exchange", type=Path, help="the same for the judge's")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    async with AsyncExitStack() as stack:
        await measure(parser.parse_args(), stack)


if __name__ == "__main__":
    asyncio.run(main())
