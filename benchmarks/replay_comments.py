"""`precedent replay` over real review comments, served as recorded model output.

    python -m benchmarks.replay_comments DATA_FOLDER [--seed N]

Each pull request in findings.jsonl becomes one change with a placeholder line for each comment, and all
are replayed as one team's history. The kinds are the data's own model-made labels, so this measures
muting given right labels. It says nothing about a model.
"""

import argparse
import asyncio
import json
import random
from collections import defaultdict
from pathlib import Path

from benchmarks.rig import add_server_options, install, instant_model
from bot.kinds import KINDS
from tests.fakes.groq import FakeGroq
from tests.harness.changes import added, claim, shown_lines
from tests.harness.processes import run_command

_OUR_KINDS = {
    "bug": ("logic-bug", "null-handling"),
    "comment": ("doc-wording", "explanatory-comment", "todo-comment", "message-wording"),
    "docstring": ("missing-docstring",),
    "logging": ("debug-print",),
    "simplify": ("code-structure",),
    "type-hint": ("const-qualifier",),
    "unused-code": ("unused-import", "commented-out-code"),
}


def as_claim(row, *place):
    kind = next((ours for ours, theirs in _OUR_KINDS.items() if row["kind"] in theirs), row["kind"])
    severity = (row.get("severity") or "low").lower()
    return claim(*place, kind=kind if kind in KINDS else "other", severity=severity, message=row["text"])


async def main(options):
    rows = [
        json.loads(line)
        for line in (options.data / "findings.jsonl").read_text(encoding="utf-8").split("\n")
        if line
    ]
    pulls = defaultdict(list)
    for number, row in enumerate(rows):
        pulls[row["repo"], row["pr"]].append(number)
    order = random.Random(options.seed).sample(list(pulls.values()), len(pulls))

    def recorded(request):
        return {
            "findings": [as_claim(rows[int(place[2].split()[-1])], *place) for place in shown_lines(request)]
        }

    async with install(options.home) as env, FakeGroq(recorded) as groq:
        folder = Path(env["PRECEDENT_HOME"]).with_name("changes")
        folder.mkdir()
        for turn, numbers in enumerate(order):
            (folder / f"{turn}.diff").write_text(
                added(f"change{turn}.py", *(f"comment = {number}" for number in numbers))
            )
        result = await run_command(
            env | instant_model(groq) | {"PRECEDENT_MODEL": "recorded-comments"}, "replay", folder
        )
    print(result.out if result.status == 0 else result.err)
    print(f"{len(rows)} comments in. This measures muting, given right labels, and not a model.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="the order of the pull requests")
    add_server_options(parser)
    asyncio.run(main(parser.parse_args()))
