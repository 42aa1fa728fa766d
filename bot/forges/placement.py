"""Where on a diff a comment can go, and how it reads there or elsewhere. No I/O."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.forges.markdown import code_block, escape, postable
from bot.forges.types import Comment, Side

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
# GitLab's limit.
_MAX_SUGGESTED_LINES = 100


@dataclass(frozen=True, slots=True)
class PatchLine:
    mark: str
    old: int
    new: int
    """On the side that lacks the line, the number is that of the next line there."""
    hunk: int
    index: int
    """Where its hunk's header is in the patch, and where it is itself."""


class PatchLines:
    def __init__(self, patch: str) -> None:
        self._text = patch.split("\n")
        self._lines: dict[tuple[Side, int | None], PatchLine] = {}
        old = new = hunk = -1
        for index, text in enumerate(self._text):
            if header := _HUNK.match(text):
                old, new, hunk = int(header[1]), int(header[2]), index
            elif hunk >= 0 and text.startswith(("+", "-", " ")):
                line = PatchLine(text[0], old, new, hunk, index)
                if line.mark != "+":
                    self._lines["old", old], old = line, old + 1
                if line.mark != "-":
                    self._lines["new", new], new = line, new + 1

    def at(self, side: Side, number: int | None) -> PatchLine | None:
        return self._lines.get((side, number))

    def hunk_up_to(self, side: Side, number: int | None) -> str:
        line = self.at(side, number)
        return "\n".join(self._text[line.hunk : line.index + 1]) if line else ""

    def fit(self, comment: Comment) -> Comment | None:
        """None if its line is not in the diff. A range that leaves the hunk shrinks to its last line."""
        if not (last := self.at(comment.side, comment.line)):
            return None
        first = self.at(comment.side, comment.start_line or comment.line)
        if first and first.hunk == last.hunk and first.index <= last.index:
            return comment
        # Committed on one line, the replacement of several would break the code.
        return replace(comment, start_line=None, body=_with_code(comment, ""), replacement=None)


def lines_above(comment: Comment) -> int:
    return comment.line - comment.start_line if comment.line and comment.start_line else 0


def inline_body(comment: Comment, suggestion: str = "") -> str:
    """`suggestion` is the forge's name for a fence that can be committed, if it has one."""
    can_commit = comment.side == "new" and lines_above(comment) <= _MAX_SUGGESTED_LINES
    return postable(_with_code(comment, suggestion if can_commit else ""))


def review_body(body: str, unplaced: Iterable[Comment]) -> str:
    parts = [body]
    for comment in unplaced:
        lines = f"{comment.start_line}-{comment.line}" if lines_above(comment) else comment.line
        place = ":".join(str(part) for part in (comment.path, lines) if part)
        heading = f"**{escape(place)}**{' (removed)' if comment.side == 'old' else ''}\n" if place else ""
        parts.append(heading + _with_code(comment, ""))
    return postable("\n\n".join(part for part in parts if part))


def _with_code(comment: Comment, info: str) -> str:
    if comment.replacement is None or not (comment.replacement or info):
        return comment.body
    return f"{comment.body}\n\n{code_block(comment.replacement, info)}"
