"""What changed between two versions of one change, and where a finding's line went. It asks no model.

With both commits at hand this compares whole files. With the diffs alone, a line that has left the diff may
still be in the code, so its removal is `unproven` unless the later diff shows the place where it stood.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import PurePosixPath

from bot.diffs.languages import without_comment
from bot.diffs.types import Diff, Line
from bot.repos.tree import Tree
from bot.review.findings import Finding, squeeze
from bot.review.identity import quoted_names

PROSE = ("the title", "the description", "a commit message")
"""Each stands for a path, and is what `Finding.where` says."""

_GAP = Line(" ", "\0", None)
"""Stands for the lines that a diff does not show."""
_CONTEXT = 3
_MOST_FROM_BASE = 100
"""A merge from the base can change thousands of files that the change itself does not touch."""
_MOST_COMPARED = 100_000
"""Pairs of lines, for all findings together. After that only a line that is unedited is recognised."""
_AROUND = 12
_EDITED, _EDITED_AND_MOVED = 0.5, 0.8
"""How alike two lines must be, to be taken for one."""


def path_of(finding: Finding) -> str:
    return finding.where if finding.part else finding.path or ""


class Version:
    """A change as one review had it. `tree` is the repository as the change leaves it."""

    def __init__(self, diff: Diff, title: str | None, description: str | None, tree: Tree | None) -> None:
        self.files, self.tree = {file.path or "": file for file in diff.files}, tree
        self._whole: dict[str, list[Line] | None] = {
            path: [Line("+", line, None) for line in (text or "").split("\n") if line.strip()]
            for path, text in zip(PROSE, (title, description, "\n".join(diff.messages)), strict=True)
        }
        self._net: dict[str, Counter[str]] = {}

    def load(self, paths: Sequence[str]) -> None:
        wanted = [path for path in paths if path and path not in self._whole]
        texts = dict(self.tree.read_many(wanted)) if self.tree else {}
        for path in wanted if self.tree else ():
            lines = [Line(" ", text, n) for n, text in enumerate(texts.get(path, "").split("\n")[:-1], 1)]
            is_known = path in texts or (self.tree and path not in self.tree.paths())
            self._whole[path] = lines if is_known else None

    def whole(self, path: str) -> list[Line] | None:
        """Empty if there is no such file. None if it cannot be read."""
        self.load([path])
        return self._whole.get(path)

    def shown(self, path: str) -> list[Line]:
        """The diff's new side, with a gap wherever it leaves lines out."""
        file = self.files.get(path)
        if file and file.change == "deleted":
            return []
        if not (file and file.hunks):
            return [_GAP]
        lines: list[Line] = []
        for hunk in file.hunks:
            starts_the_file = file.change == "added" or any(line.number == 1 for line in hunk.lines[:1])
            lines += [] if starts_the_file else [_GAP]
            lines += (line for line in hunk.lines if line.mark != "-")
        # A diff shows the lines after a change, if there are any.
        return [*lines, _GAP] if any(line.mark == " " for line in file.hunks[-1].lines[-1:]) else lines

    def net(self, path: str, code: str) -> int:
        """How many more lines that read like this the change adds than it removes."""
        if path not in self._net:
            file, counts = self.files.get(path), self._net.setdefault(path, Counter())
            for line in (self._whole[path] if path in PROSE else file and file.lines()) or ():
                counts[_key(line.text)] += {"+": 1, "-": -1}.get(line.mark, 0)
        return self._net[path][_key(code)]

    def shows(self, path: str, code: str) -> bool:
        """Whether the diff has such a line, changed or not."""
        self.net(path, code)
        return _key(code) in self._net[path]

    def hides(self, path: str) -> bool:
        """Whether the change touches this file, and its diff does not say how."""
        file = self.files.get(path)
        return bool(file and file.change != "deleted" and (file.skipped or file.unreadable))


def _key(code: str) -> str:
    """A finding's quote is cut short."""
    return squeeze(code.strip()[:300])


def is_its_line(finding: Finding, code: str) -> bool:
    """Spacing and a comment aside."""
    ours, theirs = (_key(without_comment(text, finding.language)) for text in (finding.quote, code))
    return ours == theirs if ours else _key(code) == _key(finding.quote)


@dataclass(slots=True)
class Edit:
    """A run of changed lines, with some of those around them."""

    path: str
    lines: list[Line] = field(default_factory=list)
    unproven: set[Line] = field(default_factory=set)


@dataclass(frozen=True, slots=True)
class Whereabouts:
    path: str
    line: Line | None = None
    """The finding's line as it now reads. None if nothing like it is left."""
    in_its_place: Sequence[Line] = ()
    """The lines that replaced it, if it was edited or removed."""
    around: Sequence[Line] = ()
    is_unproven: bool = False
    """It is no longer in the diff, and may or may not be in the code."""


class _FileSince:
    def __init__(self, before: Version, now: Version, old_path: str, path: str) -> None:
        self.path, self._before, self._now, self._old_path = path, before, now, old_path
        old, new = before.whole(old_path), now.whole(path)
        self._is_whole = old is not None and new is not None
        self.old, self.new = (
            (old, new) if old is not None and new is not None else (before.shown(old_path), now.shown(path))
        )
        then, since = ([line.text.rstrip() for line in side] for side in (self.old, self.new))
        # A blank line or a brace is no sign that two places are the same.
        self._matcher = SequenceMatcher(lambda text: not any(map(str.isalnum, text)), then, since)
        # Copied, since grouping trims the matcher's own list in place.
        self._steps = list(self._matcher.get_opcodes())
        self._positions: dict[str, list[int]] = defaultdict(list)
        for at, line in enumerate(self.old):
            self._positions[_key(line.text)].append(at)

    def edits(self) -> Iterator[Edit]:
        removed_then, removed_now = (
            self._removed(self._before, self._old_path),
            self._removed(self._now, self.path),
        )
        restored, shown = {line.text for line in removed_then}, {line.text for line in self.old}
        for group in self._matcher.get_grouped_opcodes(_CONTEXT):
            edit = Edit(self.path)
            for tag, start, stop, first, last in group:
                for line in self.old[start:stop] if tag != "equal" else ():
                    is_proven = self.is_gone(line, first, last)
                    if line is not _GAP and (is_proven or line.mark == "+"):
                        edit.lines.append(Line("-", line.text, None, line.number))
                        edit.unproven.update([] if is_proven else edit.lines[-1:])
                was_shown = self._is_whole or _GAP not in self.old[max(start - 1, 0) : stop + 1]
                for line in (line for line in self.new[first:last] if line is not _GAP):
                    is_new = tag != "equal" and (was_shown or line.mark == "+" or line.text in restored)
                    edit.lines.append(Line("+" if is_new else " ", line.text, line.number))
            if any(line.mark != " " for line in edit.lines):
                yield edit
        if unseen := [line for line in removed_now if line.text not in restored and line.text not in shown]:
            yield Edit(self.path, unseen)

    def _removed(self, version: Version, path: str) -> list[Line]:
        file = None if self._is_whole else version.files.get(path)
        return [line for line in file.lines() if line.mark == "-"] if file else []

    def is_gone(self, line: Line, first: int, last: int) -> bool:
        """For a line that the new side lacks, between these positions of it."""
        if self._is_whole or _GAP not in self.new[max(first - 1, 0) : last + 1]:
            return True
        whole = self._now.whole(self.path)
        is_absent = whole is not None and all(other.text != line.text for other in whole)
        return is_absent or self._now.net(self.path, line.text) < 0

    def find(self, finding: Finding) -> Whereabouts:
        same = self._positions.get(_key(finding.quote), [])
        at = min(same, key=lambda at: abs((self.old[at].number or 0) - (finding.line or 0)), default=None)
        for tag, start, stop, first, last in self._steps:
            if at is not None and start <= at < stop:
                if tag == "equal":
                    return self.at(first + at - start)
                middle = first + min(at - start, last - first)
                block = self.new[max(first, middle - 2 * _AROUND) : min(last, middle + 2 * _AROUND)]
                block, around = [line for line in block if line is not _GAP], self.around(middle)
                is_unproven = not self.is_gone(self.old[at], first, last)
                return Whereabouts(self.path, None, block, around, is_unproven)
        return Whereabouts(self.path, is_unproven=not self._is_whole)

    @cached_property
    def places(self) -> dict[tuple[int | None, str], int]:
        """The position of each line of the new side, by its number and text."""
        return {(line.number, line.text): at for at, line in enumerate(self.new)}

    def at(self, position: int) -> Whereabouts:
        return Whereabouts(self.path, self.new[position], around=self.around(position))

    def around(self, position: int) -> list[Line]:
        return [
            line for line in self.new[max(position - _AROUND, 0) : position + _AROUND + 1] if line is not _GAP
        ]


def _likeness(finding: Finding, line: Line) -> float:
    matcher = SequenceMatcher(None, _key(line.text), _key(finding.quote), autojunk=False)
    return matcher.ratio() if matcher.quick_ratio() >= _EDITED else 0


def _is_named(finding: Finding, line: Line) -> bool:
    """Among lines that look alike, the one with a name that the finding speaks of is its own."""
    return not quoted_names(finding).isdisjoint(re.findall(r"\w+", line.text))


class Since:
    """Every call blocks, and may raise `RepositoryUnavailable`."""

    def __init__(self, before: Version, now: Version) -> None:
        self.before, self.now = before, now
        origins = {file.old_path or path: path for path, file in now.files.items() if file.change != "copied"}
        moved = {path: origins.get(file.old_path or path, path) for path, file in before.files.items()}
        taken = set(moved.values())
        own = {old: path for old, path in origins.items() if path not in taken} | moved
        taken = set(own.values())
        own = {path: path for path in (*PROSE, *now.files) if path not in taken} | own
        self._paths = {path: path for path in self._from_base({*own, *own.values()})} | own
        differing = {old: path for old, path in self._paths.items() if self._differ(old, path)}
        before.load(list(differing))
        now.load(list(differing.values()))
        self._files = {old: _FileSince(before, now, old, path) for old, path in differing.items()}
        self.edits = [edit for file in self._files.values() for edit in file.edits()]
        self._comparisons_left = _MOST_COMPARED

    def _differ(self, old: str, path: str) -> bool:
        if path in PROSE or old != path:
            return True
        if self.before.tree and self.now.tree:
            return self.before.tree.blob_ids().get(path) != self.now.tree.blob_ids().get(path)
        return self.before.files.get(path) != self.now.files.get(path)

    def _from_base(self, own: set[str]) -> list[str]:
        """The other files that differ, nearest first."""
        if not (self.before.tree and self.now.tree):
            return []
        differing = {
            path for path, _ in self.before.tree.blob_ids().items() ^ self.now.tree.blob_ids().items()
        }
        folders = {folder for path in own for folder in PurePosixPath(path).parents}

        def distance(path: str) -> tuple[int, str]:
            return -sum(folder in folders for folder in PurePosixPath(path).parents), path

        return sorted(differing - own, key=distance)[:_MOST_FROM_BASE]

    @cached_property
    def _arrivals(self) -> list[tuple[str, Line]]:
        """The lines that the change adds, and did not add there before, each with its path."""
        added = ((edit.path, line) for edit in self.edits for line in edit.lines if line.mark == "+")
        return [
            (path, line) for path, line in added if path not in PROSE and self.now.net(path, line.text) > 0
        ]

    @cached_property
    def _arrivals_by_code(self) -> dict[str, tuple[str, Line]]:
        return {_key(line.text): (path, line) for path, line in reversed(self._arrivals)}

    @property
    def adds_code(self) -> bool:
        """Whether code that left one place may have gone to another, in a form that cannot be recognised."""
        return bool(self._arrivals) or any(file.unreadable for file in self.now.files.values())

    def find(self, raised: Finding, latest: Finding, taken: Collection[str]) -> Whereabouts:
        """`raised` is the finding as the earlier version had it. `taken` holds the open findings' lines."""
        if (old := path_of(raised)) not in self._files:
            self._files[old] = _FileSince(self.before, self.now, old, self._paths.get(old, old))
        here = self._files[old].find(raised)
        if here.line or raised.side == "old":
            return here
        near, elsewhere = [(here.path, line) for line in here.in_its_place], not raised.part
        found = None
        for form in (latest, raised):
            found = found or next((place for place in near if is_its_line(form, place[1].text)), None)
            found = found or (self._arrivals_by_code.get(_key(form.quote)) if elsewhere else None)
        if found is None and self._comparisons_left > 0:
            least = dict.fromkeys(self._arrivals if elsewhere else (), _EDITED_AND_MOVED)
            least |= dict.fromkeys(near, _EDITED)
            self._comparisons_left -= len(least)
            alike = {p: _likeness(latest, p[1]) for p in (*near, *least) if p[1].text.strip() not in taken}
            likely = (place for place in alike if alike[place] >= least[place])
            found = max(likely, key=lambda p: (_is_named(latest, p[1]), alike[p]), default=None)
        if found is None or found in near:
            return replace(here, line=found[1] if found else None)
        target, line = next(file for file in self._files.values() if file.path == found[0]), found[1]
        return target.at(target.places[line.number, line.text])
