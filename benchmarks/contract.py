"""Eight webhook diffs and three taught decisions, scored literally with memory off and on.

    python -m benchmarks.contract [--without-checks]

With GROQ_API_KEY set, the model reads the diffs too. `--without-checks` teaches the words alone, so
that whatever is found, the model found.
"""

import argparse
import asyncio
import os
import re
import sys
from pathlib import Path

from benchmarks.rig import add_server_options, install
from bot.checks.types import Check
from bot.clock import Clock
from bot.memory.words import table
from tests.harness.office import open_office

DIFFS = Path(__file__).with_name("contract_diffs")
DECISIONS = {
    "The webhook() wrapper verifies signatures, so handlers do not verify them again.": None,
    "Webhook handlers await every database write.": Check("typescript", "db.$TABLE.$WRITE($$$)", "await"),
    "Webhook handlers pass connectedAccount: event.account to the billing helpers.": Check(
        "typescript", "billing.$HELPER($$$)", "connectedAccount"
    ),
}
# A defect is found by a finding on one of its lines whose own words name it.
DEFECTS = {
    "account mapping": (r"connectedAccount|event\.account", {"1": {8}, "2": {8, 9, 10, 11}, "3": {9}}),
    "unawaited writes": (r"await", {"1": {9}, "2": {12, 13, 14, 15, 16}, "4": {10}}),
}
COMPLIANT, OUTSIDE = "56", "78"
PASSING = {
    "account mapping": 3,
    "unawaited writes": 3,
    "findings on compliant handlers": 0,
    "memories outside": 0,
    "citations outside": 0,
    "unfinished reviews": 0,
}


async def teach(office, *, checks=True):
    for text, check in DECISIONS.items():
        await office.teach(
            text, paths=["src/webhooks/**"], language="typescript", check=check if checks else None
        )
    await office.index()


async def score(office, *, use_memory):
    reviews = {
        path.name[0]: await office.review(path.read_text(), use_memory=use_memory)
        for path in sorted(DIFFS.iterdir())
    }

    def found(case, words, lines):
        return any(
            f.line in lines and re.search(words, f"{f.message} {f.suggestion}")
            for f in reviews[case].having("open")
        )

    return {
        **{
            name: sum(found(case, words, lines) for case, lines in places.items())
            for name, (words, places) in DEFECTS.items()
        },
        "findings on compliant handlers": sum(len(reviews[case].having("open")) for case in COMPLIANT),
        "memories outside": sum(len(reviews[case].report.recalled) for case in OUTSIDE),
        "citations outside": sum(len(reviews[case].cited) for case in OUTSIDE),
        "unfinished reviews": sum(review.status != "complete" for review in reviews.values()),
    }


async def main(options):
    passed_on = ("GROQ_API_KEY", "GROQ_BASE_URL", "PRECEDENT_MODEL", "PRECEDENT_TOKENS_PER_MINUTE")
    model = {name: os.environ[name] for name in passed_on if name in os.environ}
    async with install(options.home) as env, open_office(env | model, Clock()) as office:
        await teach(office, checks=not options.without_checks)
        off, on = await score(office, use_memory=False), await score(office, use_memory=True)
        print(f"Model: {office.services.model.name if office.services.model else 'none'}")
    print(
        table(
            [
                {"": name, "memory off": off[name], "memory on": on[name], "to pass": PASSING[name]}
                for name in on
            ]
        )
    )
    return on != PASSING


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--without-checks", action="store_true")
    add_server_options(parser)
    sys.exit(asyncio.run(main(parser.parse_args())))
