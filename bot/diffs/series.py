"""Several commits become one change, numbered as in the final file."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from itertools import dropwhile, pairwise, takewhile

from unidiff.patch import Hunk

from bot.diffs.draft import DraftFile
from bot.diffs.hunks import Header, recounted
from bot.errors import Refused
from bot.redact import redact

# The commit message in the text that `git format-patch`, `git log` or `git show` puts above a diff.


_INDENT = "    "
_ONELINE = re.compile(r"[0-9a-f]{7,64} (?:\((?:HEAD|tag: |origin/)[^()]*+\) )?(.*)")
_SUBJECT = re.compile(r"^Subject: (.*+(?:\n[ \t].*+)*+)(?:\n[\w-]++: .*+(?:\n[ \t].*+)*+)*+", re.M)
_PATCH_TAG = re.compile(r"\A\[[^\]]{0,80}?(?:PATCH|RFC)[^\]]{0,80}\] *")
_AUTHOR = re.compile(r"\A\s*+From: .*+")
_END_OF_BODY = re.compile(r"^(?:---|-- ?)$", re.M)
_MAX_SUBJECT = 2000


def commit_message(lines: list[str]) -> str:
    """Empty where the lines hold none."""
    if oneline := _ONELINE.fullmatch(lines[0]):
        return oneline[1]
    if lines[0].startswith("commit "):
        rest = dropwhile(lambda line: not line.startswith(_INDENT), lines)
        indented = takewhile(lambda line: line.startswith(_INDENT) or not line.strip(), rest)
        return "\n".join(line.removeprefix(_INDENT) for line in indented).strip()
    mail = "\n".join(lines)
    if not (headers := _SUBJECT.search(mail)):
        return ""
    body = _AUTHOR.sub("", _END_OF_BODY.split(mail[headers.end() :], maxsplit=1)[0])
    return f"{_subject(headers[1])}\n\n{body.strip()}".strip()


def _subject(folded: str) -> str:
    subject = " ".join(folded.split())
    if len(subject) <= _MAX_SUBJECT:
        with suppress(HeaderParseError, LookupError, ValueError):
            subject = str(make_header(decode_header(subject))).encode().decode()
    return _PATCH_TAG.sub("", subject)


def squash(files: list[DraftFile], *, newest_first: bool) -> list[DraftFile]:
    if _is_backwards(files, newest_first):
        one_commit = files[0].commit == files[-1].commit
        files = files[::-1] if one_commit else sorted(files, key=lambda file: -file.commit)
    histories: list[list[DraftFile]] = []
    by_path: dict[str | None, list[DraftFile]] = {}
    for file in files:
        source = file.old_path if file.change == "renamed" else file.path
        history = by_path.get(source) if file.path and file.change != "copied" else None
        # Two files of one commit can swap names.
        if history and file.change == history[-1].change == "renamed" and history[-1].commit == file.commit:
            history = None
        if history is None:
            history = []
            histories.append(history)
        else:
            del by_path[source]
        replaced = by_path.get(file.path)
        if file.change == "renamed" and replaced and replaced[-1].change == "deleted":
            replaced.clear()
        _extend(history, file)
        by_path[file.path] = history
    return [_squashed(history) for history in histories if history]


def _is_backwards(files: list[DraftFile], default: bool) -> bool:
    """The blob ids of a file's versions show the order, whatever the headers suggest."""
    blobs: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for file in files:
        if file.path and file.blobs:
            blobs[file.path].append((file.blobs[0][:7], file.blobs[1][:7]))
    steps = [step for versions in blobs.values() for step in pairwise(versions)]
    forwards = sum(first[1] == second[0] != "0000000" for first, second in steps)
    backwards = sum(first[0] == second[1] != "0000000" for first, second in steps)
    return backwards > forwards if backwards != forwards else default and bool(files)


def _extend(history: list[DraftFile], file: DraftFile) -> None:
    last = history[-1] if history else None
    if last and last.blobs == file.blobs and (file.blobs or (file.hunks and last.hunks == file.hunks)):
        # The same diff again, or more of it under a repeated header.
        known = {(hunk.target_start, *map(str, hunk)) for hunk in last.hunks}
        last.hunks += [hunk for hunk in file.hunks if (hunk.target_start, *map(str, hunk)) not in known]
        last.unreadable = last.unreadable or file.unreadable
    else:
        history.append(file)


def _squashed(history: list[DraftFile]) -> DraftFile:
    """Old numbers hold only if each commit, whole and placed, leads back to the first version."""
    placed = all(hunk.source_start and hunk.target_start for file in history for hunk in file.hunks)
    traceable = placed and not any(map(_breaks_numbering, history))
    squashed = _fold(history)
    if history[0].change == "added" and squashed.change == "deleted":
        squashed.hunks = []  # It exists neither before the series nor after it.
    if len(history) > 1 and not traceable:
        for hunk in squashed.hunks:
            hunk.source_start = 0
    return squashed


def _breaks_numbering(file: DraftFile) -> bool:
    lost = file.expects_hunks and not file.hunks
    return bool(lost or file.unreadable or file.binary or file.change == "deleted")


def _fold(history: list[DraftFile]) -> DraftFile:
    # By halves, so that a long series does not rewrite its first commit once for each later one.
    if len(history) == 1:
        return history[0]
    middle = len(history) // 2
    return _combine(_fold(history[:middle]), _fold(history[middle:]))


def _combine(first: DraftFile, second: DraftFile) -> DraftFile:
    if second.change == "deleted" or first.change == "deleted":
        return second
    # Two changes that both start from one version are alternatives, not a series.
    rivals = first.blobs and second.blobs and first.blobs[0][:7] == second.blobs[0][:7] != first.blobs[1][:7]
    if second.change == "added" or rivals:
        raise _conflict(second)
    lost = any(file.expects_hunks and not file.hunks and not file.binary for file in (first, second))
    moved = first.change if first.change != "modified" else second.change
    return replace(
        second,
        change=moved,
        old_path=None if moved == "added" else first.old_path or second.old_path,
        hunks=_compose(first, second),
        mode=second.mode or first.mode,
        mode_changed=first.mode_changed or second.mode_changed,
        binary=second.binary or (first.binary and not second.hunks),
        blobs=(first.blobs[0], second.blobs[1]) if first.blobs and second.blobs else None,
        expects_hunks=False,
        unreadable=first.unreadable or second.unreadable or ("a commit of it is cut off" if lost else None),
    )


def _conflict(file: DraftFile) -> Refused:
    return Refused(
        f"{redact(file.path or '')[:200]} appears more than once, in changes that do not follow one another. "
        "Send one diff of the whole change, such as `git diff main...HEAD`."
    )


class _Side:
    """One commit, laid along the version of the file that it shares with the other."""

    def __init__(self, hunks: list[Hunk], *, absent: str) -> None:
        self.at: dict[int, str] = {}
        self.before: dict[int, list[str]] = defaultdict(list)
        self.starts: dict[int, tuple[int, str]] = {}
        for hunk in hunks:
            old, new = hunk.source_start, hunk.target_start
            position, far = (new, old) if absent == "-" else (old, new)
            self.starts[position] = (far - position, hunk.section_header)
            for line in map(str, hunk):
                if line[0] == absent:
                    self.before[position].append(line)
                else:
                    self.at[position] = line
                    position += 1


def _compose(first: DraftFile, second: DraftFile) -> list[Hunk]:
    if not first.hunks or not second.hunks:
        return first.hunks or second.hunks
    if not all(hunk.source_start and hunk.target_start for hunk in first.hunks + second.hunks):
        for hunk in first.hunks:
            hunk.source_start = hunk.target_start = 0
        return first.hunks + second.hunks
    early, late = _Side(first.hunks, absent="-"), _Side(second.hunks, absent="+")
    hunks: list[tuple[list[str], Header]] = []
    to_old = to_new = 0
    following = None
    for position in sorted({*early.at, *early.before, *late.at, *late.before}):
        to_old, early_heading = early.starts.get(position, (to_old, ""))
        to_new, late_heading = late.starts.get(position, (to_new, ""))
        if position != following:
            hunks.append(
                ([], Header(position + to_old, position + to_new, heading=late_heading or early_heading))
            )
        removed, added = early.before.get(position, []), late.before.get(position, [])
        was, now = early.at.get(position, ""), late.at.get(position, "")
        if was and now and was[1:].split() != now[1:].split():
            raise _conflict(second)
        born, dies = was[:1] == "+", now[:1] == "-"
        lines = hunks[-1][0]
        lines += removed + added
        if (was or now) and not (born and dies):
            lines.append(now if dies else was or now)
        to_old += len(removed) - born
        to_new += len(added) - dies
        following = position + 1 if was or now else None
    return [recounted(lines, header) for lines, header in hunks if any(line[0] != " " for line in lines)]
