"""How often a question finds its memory with no model, and how often an unanswerable one finds nothing.

    python -m benchmarks.questions [SET.json ...] [--among DATA_FOLDER]

Runs sets of the form in tests/search/questions, by default all of those, against a real Hindsight. With
--among, every second rule of the folder's conventions.jsonl is stored too. Those rules do answer some of what
tuning_1 to tuning_4 call unanswerable, and a rule that answers as well as the labelled one counts as a miss.
"""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.recall import loaded
from benchmarks.rig import add_server_options, hindsight
from bot.memory.drafts import Draft
from bot.memory.records import Scope, Viewer
from bot.settings import Settings
from bot.talk.questions.answering import Questions

_OWN_SETS = Path(__file__).parents[1] / "tests" / "search" / "questions"


async def measure(questions: Questions, path: Path, repo: str | None, verbose: bool) -> None:
    data = json.loads(path.read_text())
    cases = [(question, entry["text"]) for entry in data["memories"] for question in entry["questions"]]
    found = silent = 0
    for question, wanted in [*cases, *((question, None) for question in data["unanswerable"])]:
        # A search that timed out on a busy machine says nothing about the ranking.
        for _ in range(10):
            if not (answer := await questions.answer(question, Viewer(), repo)).degraded:
                break
            await asyncio.sleep(1)
        else:
            raise SystemExit("Memory search is down, so nothing was measured.")
        texts = [memory.text for memory in answer.memories]
        right = wanted in texts[:3] if wanted else not texts
        found += right and wanted is not None
        silent += right and wanted is None
        if verbose and not right:
            print(f"  {'missed' if wanted else 'answered'}: {question} -> {texts}")
    print(
        f"{path.name}: {found} of {len(cases)} in the first three, "
        f"{silent} of {len(data['unanswerable'])} unanswerable got nothing"
    )


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", type=Path, default=sorted(_OWN_SETS.glob("*.json")))
    parser.add_argument("--among", type=Path, help="a folder that holds conventions.jsonl")
    parser.add_argument("--threshold", type=float, default=Settings(_env_file=None).answer_similarity)
    parser.add_argument("--verbose", action="store_true", help="show each miss; never for held_out.json")
    add_server_options(parser)
    options = parser.parse_args()
    lines = (options.among / "conventions.jsonl").read_text().splitlines()[::2] if options.among else []
    # Each set has a repository of its own, so that the other rules are indexed only once.
    repos = {path: f"sets/{number}" for number, path in enumerate(options.sets)}
    drafts = [Draft(json.loads(line)["text"]) for line in lines] + [
        Draft(entry["text"], scope=Scope(repo))
        for path, repo in repos.items()
        for entry in json.loads(path.read_text())["memories"]
    ]
    async with hindsight(options.home) as endpoint, loaded(endpoint, drafts) as (catalog, index):
        for path, repo in repos.items():
            verbose = options.verbose and path.name != "held_out.json"
            await measure(Questions(catalog, index, options.threshold), path, repo, verbose)


if __name__ == "__main__":
    asyncio.run(main())
