"""Which changed files a reviewer should read together, judged from the diff alone."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePosixPath

from bot.diffs.languages import family
from bot.diffs.paths import tested_stem
from bot.diffs.types import FileDiff
from bot.review.context.outline import GRAMMARS

MAX_GROUP = 8
"""Without a limit, one much-used function would join a whole change into one group."""

_CALL = re.compile(r"\b(\w{4,})\(")


def related(files: Sequence[FileDiff]) -> list[list[int]]:
    """Every index once. Groups, and the indexes in each, keep the order of the diff."""
    groups = {index: [index] for index in range(len(files))}
    readable = {index: file for index, file in enumerate(files) if file.path and file.hunks}
    for one, other in chain(_tests(readable), _callers(readable)):
        if groups[one] is not groups[other] and len(groups[one]) + len(groups[other]) <= MAX_GROUP:
            joined = sorted(groups[one] + groups[other])
            groups.update(dict.fromkeys(joined, joined))
    return [group for index, group in groups.items() if group[0] == index]


def _tests(files: dict[int, FileDiff]) -> Iterator[tuple[int, int]]:
    paths = {index: PurePosixPath(file.path or "") for index, file in files.items()}
    subjects = {index: tested_stem(str(path)) for index, path in paths.items()}
    sources = defaultdict(list)
    for index, path in paths.items():
        if subjects[index] is None:
            stem = path.parent.name if path.stem in ("__init__", "index", "mod") else path.stem
            sources[family(files[index].language), stem.lstrip("_")].append(index)
    for index, subject in subjects.items():
        folders = set(paths[index].parent.parts)
        scores = {
            source: (
                len(folders & set(paths[source].parent.parts)),
                paths[source].parent == paths[index].parent,
            )
            for source in sources.get((family(files[index].language), subject or ""), [])
            if subject
        }
        top = max(scores.values(), default=None)
        if len(best := [source for source, score in scores.items() if score == top]) == 1:
            yield best[0], index


def _callers(files: dict[int, FileDiff]) -> Iterator[tuple[int, int]]:
    definers = defaultdict(set)
    for index, file in files.items():
        for name in _defined(file):
            definers[family(file.language), name].add(index)
    for index, file in files.items():
        changed = "\n".join(line.text for line in file.lines() if line.mark != " ")
        for name in dict.fromkeys(_CALL.findall(changed)):
            if len(found := definers.get((family(file.language), name), set())) == 1:
                yield min(found), index


def _defined(file: FileDiff) -> Iterator[str]:
    """The functions whose signature or body the diff changes."""
    if not (grammar := GRAMMARS.get(file.language or "")):
        return
    for hunk in file.hunks:
        current = grammar.defined_in(hunk.heading)
        for line in hunk.lines:
            current = grammar.defined_in(line.text) or current
            if current and line.mark != " " and line.text.strip():
                yield current
