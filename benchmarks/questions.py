"""How often a question finds its memory, and how often an unanswerable one finds nothing.

    python -m benchmarks.questions [MORE.json ...]

Runs the sets in tests/search/questions, and any others of that form, against a real Hindsight.
"""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks.recall import loaded
from benchmarks.rig import add_server_options, hindsight
from bot.memory.drafts import Draft
from bot.memory.hindsight.embedded.server import Endpoint
from bot.memory.records import Viewer
from bot.memory.search.questions import Questions
from bot.settings import Settings

_OWN_SETS = Path(__file__).parents[1] / "tests" / "search" / "questions"


async def measure(path: Path, endpoint: Endpoint, threshold: float, verbose: bool) -> None:
    data = json.loads(path.read_text())
    async with loaded(endpoint, [Draft(entry["text"]) for entry in data["memories"]]) as (catalog, index):
        questions = Questions(catalog, index, threshold)
        cases = [(question, entry["text"]) for entry in data["memories"] for question in entry["questions"]]
        found = silent = 0
        for question, wanted in [*cases, *((question, None) for question in data["unanswerable"])]:
            answer = await questions.answer(question, Viewer())
            texts = [memory.text for memory in answer.memories]
            right = not answer.degraded and (wanted in texts[:3] if wanted else not texts)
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
    parser.add_argument("sets", nargs="*", type=Path)
    parser.add_argument("--threshold", type=float, default=Settings(_env_file=None).answer_similarity)
    parser.add_argument("--verbose", action="store_true", help="show each miss")
    add_server_options(parser)
    options = parser.parse_args()
    async with hindsight(options.home) as endpoint:
        for path in [*options.sets, *sorted(_OWN_SETS.glob("*.json"))]:
            await measure(path, endpoint, options.threshold, options.verbose)


if __name__ == "__main__":
    asyncio.run(main())
