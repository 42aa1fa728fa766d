"""Find the files and hunks in text that also holds mail headers, commit messages and prose."""

import re
from dataclasses import dataclass, field

from bot.diffs.draft import DraftFile
from bot.diffs.fences import TextBlock
from bot.diffs.headers import FileHeader, lone_file
from bot.diffs.hunks import (
    Header,
    adds_code,
    from_context_diff,
    meets_counts,
    parse_header,
    read_hunk,
    recounted,
)
from bot.diffs.snippets import marked_lines, read_snippet

_MARGIN = " \t>"
_COMMIT = re.compile(r"From [0-9a-f]{40,64} |commit [0-9a-f]{7,64}\b|changeset: +\d|# HG changeset patch")
_ONELINE = re.compile(r"[0-9a-f]{7,64} \S")
_FILE_START = re.compile(r"diff -\S+ \S|Index: \S|Only in .*: |Binary files .* differ|Submodule \S+ \w+\.\.")
_OLD_NAME, _NEW_NAME = ("--- ", "---", "---\t"), ("+++ ", "+++", "+++\t")
_GIT_VERSION = re.compile(r"\d+\.\d+")


@dataclass(slots=True)
class Parsed:
    files: list[DraftFile] = field(default_factory=list)
    newest_first: bool = False
    """`git log` lists commits that way round, and a mailbox the other."""
    preambles: list[list[str]] = field(default_factory=list)
    """Runs of text between the diffs, each of which may hold a commit message."""


def parse(blocks: list[TextBlock], *, pasted: bool) -> Parsed:
    return _Parser(pasted).parse(blocks)


class _Parser:
    def __init__(self, pasted: bool) -> None:
        self._pasted = pasted
        self._parsed = Parsed()
        self._lines: list[str] = []
        self._header: FileHeader | None = None
        self._file: DraftFile | None = None
        self._at_edge = False
        self._names_margin = ""
        self._commit = 0
        self._message_margin: str | None = None
        self._stray: list[str] = []
        self._interrupted = False
        self._unfinished: tuple[Header, list[str], int] | None = None
        self._snippets: list[TextBlock] = []

    def parse(self, blocks: list[TextBlock]) -> Parsed:
        for block in blocks:
            self._read(block)
        self._end_header()
        if self._parsed.files:
            # Code in a block of its own was sent for review too.
            for block in self._snippets:
                if block.fenced and (snippet := read_snippet(block, None)):
                    self._parsed.files.append(snippet)
                elif lines := marked_lines(block.lines):
                    self._parsed.files.append(DraftFile(hunks=[recounted(lines)]))
        return self._parsed

    def _read(self, block: TextBlock) -> None:
        self._lines = from_context_diff(block.lines) if self._pasted else block.lines
        self._at_edge = any(line.startswith("@@ -") for line in self._lines)
        index = self._resume() if block.fenced else 0
        if not index and not any(map(self._starts_something, range(len(self._lines)))):
            self._interrupted |= not block.fenced
            self._snippets.append(block)
            return
        while index < len(self._lines):
            index = self._step(index)
        self._keep_stray()
        self._message_margin = None

    def _resume(self) -> int:
        """Go on with a hunk that the last block left unfinished, if this one holds exactly the rest."""
        unfinished, self._unfinished = self._unfinished, None
        if not unfinished or not self._file:
            return 0
        header, start, kept = unfinished
        end = self._hunk_end(header, 0, "")
        rest = [line for line in self._lines[:end] if not line.startswith("\\ ")]
        # Chat trims each message, which takes the marker off a first line of context.
        tries = [rest, [" " + rest[0], *rest[1:]]] if rest else []
        lines = next((start + more for more in tries if meets_counts(header, start + more)), None)
        if not lines:
            return 0
        del self._file.hunks[kept:]
        self._file.unreadable = None
        self._file.hunks += read_hunk(header, lines).hunks
        self._interrupted = False
        return end

    def _line(self, index: int) -> str:
        return self._lines[index] if index < len(self._lines) else ""

    def _margin(self, index: int) -> str:
        return self._line(index).removesuffix(self._bare(index))

    def _bare(self, index: int) -> str:
        line = self._line(index)
        if not self._pasted:
            return line
        # Beside hunks at the left edge, one space is a context marker: the diff is of a patch file.
        is_context = self._at_edge and line[:1] == " " and line[1:2] != " "
        return line if is_context else line.lstrip(_MARGIN)

    def _starts_something(self, index: int) -> bool:
        line = self._bare(index)
        return bool(_FILE_START.match(line) or parse_header(line) or self._names_at(index))

    def _names_at(self, index: int) -> bool:
        return self._bare(index)[:4] in _OLD_NAME and self._bare(index + 1)[:4] in _NEW_NAME

    def _is_one_line_commit(self, index: int) -> bool:
        return bool(self._bare(index + 1).startswith("diff --git ") and _ONELINE.match(self._bare(index)))

    def _step(self, index: int) -> int:
        line, margin = self._bare(index).rstrip(), self._margin(index)
        if self._message_margin is not None and margin.startswith(self._message_margin + "    "):
            self._parsed.preambles[-1].append(_without(self._message_margin, self._lines[index]))
            return index + 1
        if header := parse_header(line):
            return self._read_hunk(header, index + 1, margin)
        if self._names_at(index):
            named = self._header
            if not named or named.names:
                self._start(named := FileHeader())
            named.take_names(line[4:], self._bare(index + 1)[4:])
            self._names_margin = self._lines[index + 1].partition("+")[0]
            return index + 2
        if self._header and self._header.take(line):
            return index + 1
        marked = _without(self._names_margin, self._lines[index])[:1] in ("+", "-", " ")
        if self._header and self._header.names and marked and line and not self._starts_something(index):
            return self._read_hunk(Header(), index, self._names_margin)
        self._take_other(index, line, margin)
        return index + 1

    def _take_other(self, index: int, line: str, margin: str) -> None:
        if _COMMIT.match(line):
            self._start(None)
            self._commit += 1
            self._parsed.newest_first = line.startswith(("commit", "changeset"))
            # A first line that chat has trimmed says nothing of the margin.
            self._message_margin = max(margin, self._margin(index + 1))
            self._parsed.preambles.append([line])
        elif _FILE_START.match(line):
            if file := lone_file(line):
                self._start(None)
                self._parsed.files.append(file)
            else:
                self._start(FileHeader.opened_by(line))
        elif line == "---" and self._message_margin is not None:
            self._message_margin = None
        elif self._message_margin is not None:
            self._parsed.preambles[-1].append(_without(self._message_margin, self._lines[index]))
        else:
            self._interrupted |= bool(line)
            self._stray.append(self._lines[index])
            if self._is_one_line_commit(index):
                self._commit += 1
                self._parsed.newest_first = True
                self._parsed.preambles.append([line])

    def _start(self, header: FileHeader | None) -> None:
        self._keep_stray()
        self._end_header()
        self._header, self._file, self._message_margin, self._unfinished = header, None, None, None

    def _end_header(self) -> None:
        if self._header:
            self._file = self._header.file(self._commit)
            self._parsed.files.append(self._file)
            self._header, self._interrupted = None, False

    def _keep_stray(self) -> None:
        """Text outside any hunk has added lines when a paste starts in the middle of one."""
        stray, self._stray = self._stray, []
        # A mail that came through a list does not open with a commit id.
        if any(line.startswith("Subject: [") for line in stray):
            self._parsed.preambles.append(stray)
        if adds_code(line.lstrip(_MARGIN) for line in stray) and (
            lines := marked_lines(stray, amid_prose=True)
        ):
            self._parsed.files.append(DraftFile(hunks=[recounted(lines)], commit=self._commit))

    def _read_hunk(self, header: Header, start: int, margin: str) -> int:
        self._keep_stray()
        self._end_header()
        if start == 1 and not margin and self._pasted:
            margin = self._hidden_margin()
        end = self._hunk_end(header, start, margin)
        lines = _all_without(margin, self._lines[start:end])
        repaired = read_hunk(header, lines)
        if not self._file or not self._follows_on(self._file, header):
            self._file = DraftFile(commit=self._commit, expects_hunks=True)
            self._parsed.files.append(self._file)
        cut_by_block = not repaired.complete and end == len(self._lines)
        self._unfinished = (header, lines, len(self._file.hunks)) if cut_by_block else None
        self._file.hunks += repaired.hunks
        self._file.unreadable = self._file.unreadable or repaired.unreadable
        self._stray, self._message_margin = repaired.rest, None
        self._interrupted = any(line[:1].isalpha() for line in repaired.rest)
        return end

    def _hidden_margin(self) -> str:
        """The indent of a paste whose first line, the hunk header, was trimmed."""
        lines = [line for line in self._lines[1:200] if line.strip()]
        width = min((len(line) - len(line.lstrip(" \t")) for line in lines), default=0)
        return next((line[:width] for line in lines if line[width] in "+-"), "")

    def _follows_on(self, file: DraftFile, header: Header) -> bool:
        """Whether a hunk with no file header of its own belongs to the file before it."""
        last = file.hunks[-1] if file.hunks else None
        if not last or not last.target_start or not header.new_start or not self._pasted:
            return True
        if header.new_start < last.target_start:
            return False
        if not self._interrupted or not last.source_start or not header.old_start:
            return True
        # After prose, only the running offset between the two sides can tie it to that file.
        offset = last.target_start + last.target_length - last.source_start - last.source_length
        return header.new_start - header.old_start == offset != 0

    def _hunk_end(self, header: Header, start: int, margin: str) -> int:
        lines, in_prose = self._lines, False
        for index in range(start, len(lines)):
            line = _without(margin, lines[index]) if margin else lines[index]
            first = line[:1]
            if first == "+" or (first == "-" and line[:2] != "--"):
                continue
            if first == "-":
                if self._ends_at_dashes(header, start, index, margin):
                    return index
            elif first in (" ", "\t", ">"):
                # Indented headers are the content of a patch file, unless they follow a break.
                after_break = in_prose or (index > start and not lines[index - 1])
                if after_break and self._starts_something(index) and not self._inside(header, start, index):
                    return index
            elif first:
                if self._starts_something(index) or _COMMIT.match(line) or self._is_one_line_commit(index):
                    return index
                in_prose = first != "\\"
        return len(lines)

    def _inside(self, header: Header, start: int, index: int) -> bool:
        return index - start < (header.new_count or 0) and self._lines[index][1:2] != " "

    def _ends_at_dashes(self, header: Header, start: int, index: int, margin: str) -> bool:
        """A line of dashes is a removed line, the next file's header or a mail signature."""
        if not self._pasted:
            return False
        if self._bare(index).rstrip() == "--":
            return bool(_GIT_VERSION.match(_without(margin, self._line(index + 1))))
        if not self._names_at(index) or _without(margin, self._lines[index + 1])[:1] != "+":
            return False
        at_end = not self._bare(index + 2) and index + 3 >= len(self._lines)
        if not at_end and not parse_header(self._bare(index + 2)):
            return False
        # Only a hunk with no context, or the last one, can end on a removed and an added line.
        body = _all_without(margin, self._lines[start : index + 2])
        no_context = all(line[:1] in ("+", "-") for line in body)
        return not ((no_context or at_end) and meets_counts(header, body))


def _all_without(margin: str, lines: list[str]) -> list[str]:
    return [_without(margin, line) for line in lines] if margin else lines


def _without(margin: str, line: str) -> str:
    if line.startswith(margin):
        return line[len(margin) :]
    return line if line.strip(_MARGIN) else ""
