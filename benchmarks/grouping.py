"""How well review comments are grouped into points.

    python -m benchmarks.grouping DATA [--tune]

DATA holds findings.jsonl and rewordings.jsonl. Its repositories are split in two by a hash of their names.
`--tune` tries settings on the first half. Without it, the settings in force are scored on the second.

Two measures, both over pairs of comments that were put in one group:
- kinds: pairs from different pull requests. A pair is right if a model gave both the same kind. Reach is the
  share of comments of a narrow kind, such as unused-import, that were grouped with another of it.
- rewordings: several tools' wordings of one issue, among the findings. A pair is right if it is one issue.
  These come from so few repositories that all fall in the first half.
"""

import argparse
import hashlib
import json
from itertools import combinations
from pathlib import Path

import numpy as np

from bot.learn.mining import grouping
from bot.learn.mining.comments import prose

NARROW = {
    "unused-import", "unused-code", "magic-number", "typo", "missing-docstring", "type-hint", "duplication",
    "i18n", "const-qualifier", "commented-out-code", "todo-comment", "debug-print",
}  # fmt: skip


def half(data, number):
    def rows(name):
        every = map(json.loads, (data / name).read_text().splitlines())
        return [row for row in every if hashlib.sha256(row["repo"].encode()).digest()[0] % 2 == number]

    issues = rows("rewordings.jsonl")
    reworded = {issue["pr"] for issue in issues}
    wordings = [
        {"text": each["text"], "issue": issue["id"]} for issue in issues for each in issue["wordings"]
    ]
    # Another finding on a reworded issue's pull request may be that issue, unlabelled.
    return [row for row in rows("findings.jsonl") if row["pr"] not in reworded], wordings


def pairs_in(scores, least):
    return [pair for members in grouping.clusters(scores, least) for pair in combinations(members, 2)]


def share(part, whole):
    return f"{part}/{whole} ({part / max(whole, 1):.0%})"


def score(findings, wordings, scores, least):
    size, rows = len(findings), findings + wordings
    apart = [(a, b) for a, b in pairs_in(scores[:size, :size], least) if rows[a]["pr"] != rows[b]["pr"]]
    right = [(a, b) for a, b in apart if rows[a]["kind"] == rows[b]["kind"]]
    narrow = {at for at in range(size) if rows[at]["kind"] in NARROW}
    reached = narrow & {at for pair in right for at in pair}
    issue = [row.get("issue") for row in rows]
    grouped = [(a, b) for a, b in pairs_in(scores, least) if issue[a] or issue[b]]
    same = sum(issue[a] == issue[b] for a, b in grouped)
    possible = sum(a == b for a, b in combinations(issue[size:], 2))
    return (
        f"kinds: precision {share(len(right), len(apart))}, reach {share(len(reached), len(narrow))}; "
        f"rewordings: precision {share(same, len(grouped))}, recall {share(same, possible)}"
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    number = 0 if options.tune else 1
    findings, wordings = half(options.data, number)
    texts = [prose(row["text"][:600]) for row in findings + wordings]
    scores = grouping.likeness(texts)
    print(f"{len(findings)} findings and {len(wordings)} rewordings")
    for least in np.arange(26, 39, 3) / 100 if options.tune else [grouping.SAME_POINT]:
        print(f"least {least}:", score(findings, wordings, scores, least))


if __name__ == "__main__":
    main()
