"""How many serious comments the guard keeps, and how many low-value ones it lets a mute hide.

    python -m benchmarks.guard DATA_FOLDER

The folder holds findings.jsonl and rewordings.jsonl. Repositories are split by a hash of their owner.
The word list was written with both parts in view, so only other repositories can say how it generalises.
"""

import argparse
import hashlib
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from bot.review.guard import guarded_topic

Row = dict[str, Any]


def is_held_out(row: Row) -> bool:
    owner = row["repo"].split("/")[0].lower()
    return hashlib.sha256(owner.encode()).digest()[0] % 5 < 2


def is_clearly_protected(row: Row) -> bool:
    return "topic" in row["protected_by"] and not row["borderline"]


def _not_by_keyword(row: Row) -> bool:
    return bool(row["sampled_by"] != "keyword")


_GROUPS: tuple[tuple[str, bool, Callable[[Row], bool]], ...] = (
    ("protected by topic, kept", True, is_clearly_protected),
    ("  without keyword-sampled rows", True, lambda row: is_clearly_protected(row) and _not_by_keyword(row)),
    ("low value, muted", False, lambda row: row["low_value"]),
    ("  without keyword-sampled rows", False, lambda row: row["low_value"] and _not_by_keyword(row)),
    ("borderline, kept", True, lambda row: row["borderline"]),
    ("ordinary, kept", True, lambda row: not (row["protected"] or row["borderline"] or row["low_value"])),
)


def read_rows(path: Path) -> list[Row]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def _report(name: str, texts: list[str], *, kept: bool) -> None:
    count = sum((guarded_topic(text) is not None) == kept for text in texts)
    share = f"{count / len(texts):.1%}" if texts else "-"
    print(f"  {name:<34}{count:>4} of {len(texts):<4}{share:>7}")


def _report_part(findings: list[Row], issues: list[Row]) -> None:
    for name, kept, belongs in _GROUPS:
        _report(name, [row["text"] for row in findings if belongs(row)], kept=kept)
    protected = {row["id"] for row in findings if is_clearly_protected(row)}
    wordings = [each["text"] for issue in issues if issue["id"] in protected for each in issue["wordings"]]
    _report("rewordings of protected, kept", wordings, kept=True)


def _milliseconds(text: str) -> float:
    start = time.perf_counter()
    guarded_topic(text)
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning-only", action="store_true", help="leave the held-out part unseen")
    options = parser.parse_args()
    findings = read_rows(options.folder / "findings.jsonl")
    issues = read_rows(options.folder / "rewordings.jsonl")
    for held_out in (False,) if options.tuning_only else (False, True):
        print("Repositories first held out" if held_out else "Tuning repositories")
        _report_part([row for row in findings if is_held_out(row) == held_out], issues)
    print(
        f"Median time a finding: {statistics.median(_milliseconds(row['text']) for row in findings):.2f} ms"
    )


if __name__ == "__main__":
    main()
