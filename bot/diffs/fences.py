"""Split a message into its fenced blocks and the text around them.

A diff of a Markdown file holds fences of its own, always behind a diff marker. Slack's closing fence
touches the last line, so it too can sit behind a marker: what follows tells the two apart.
"""

import re
from dataclasses import dataclass, field

_FENCE = re.compile(r"`{3,}+|^[ >]*+~{3,}+(?=\w*+$)")
_HEADER = r"(?:diff -|--- |\*\*\* |@@|Index: |From [0-9a-f]{40}|commit [0-9a-f]{7}|index [0-9a-f]{7})"
_OPENS_DIFF = re.compile(r"(?<!`)`{3,}+[ \t]*+" + _HEADER)
_STARTS_DIFF = re.compile(r"([ \t>]*+)" + _HEADER)
_CONTINUES = re.compile(r"[-+ \t\\>]|" + _HEADER)
_MAX_SPLITS = 8
_INFO = re.compile(r"[ \t]*+([\w+#.-]{0,20})[ \t]*+")


@dataclass(slots=True)
class TextBlock:
    lines: list[str] = field(default_factory=list)
    fenced: bool = False
    info: str = ""
    """The language named after the opening fence."""


def split_blocks(lines: list[str]) -> list[TextBlock]:
    fences = [index for index, line in enumerate(lines) if "```" in line or "~~~" in line]
    if not fences:
        return [TextBlock(lines)]
    splitter = _Splitter(lines, fences[-1])
    for index, line in enumerate(lines):
        splitter.take(index, line)
    return [block for block in splitter.blocks if any(line.strip() for line in block.lines)]


class _Splitter:
    def __init__(self, lines: list[str], last_fence: int) -> None:
        self.blocks = [TextBlock()]
        self._lines = lines
        self._last_fence = last_fence
        self._fence = ""
        self._tight = False
        self._margin = 0
        self._in_diff = self._in_hunk = False

    def take(self, index: int, line: str, splits: int = 0) -> None:
        # A line of endless fences would otherwise be copied once for each of them.
        if ("```" in line or "~~~" in line) and splits < _MAX_SPLITS and (fence := _FENCE.search(line)):
            opens = not self._fence and not self._is_marked(line) and not _STARTS_DIFF.match(line)
            if opens or (self._fence and self._closes(index, line, fence)):
                if (rest := self._open(line, fence) if opens else self._close(line, fence)) is not None:
                    self.take(index, rest, splits + 1)
                return
        # Chat trims a paste's first line, so the margin is only certain at the first hunk.
        header = line[:1] != "+" and _STARTS_DIFF.match(line)
        if header and not (self._in_hunk and self._is_marked(line)):
            self._in_diff, self._margin = True, len(header[1])
            self._in_hunk = line.startswith("@@", self._margin)
        self.blocks[-1].lines.append(line)

    def _is_marked(self, line: str) -> bool:
        if not self._in_diff:
            return line[:1] in ("+", "-") and line[1:].startswith("```")
        marker = line[self._margin : self._margin + 1]
        return marker in ("+", "-", " ") and not line[: self._margin].strip(" \t>")

    def _open(self, line: str, fence: re.Match[str]) -> str | None:
        """What is left of the line comes back, here and from `_close`."""
        before, after = line[: fence.start()], line[fence.end() :]
        if before.strip(" \t>"):
            self.blocks[-1].lines.append(before)
        info = _INFO.fullmatch(after)
        self._fence, self._tight, self._in_diff = fence[0].lstrip(" >"), not info, False
        self._margin = margin_width(line)
        self.blocks.append(TextBlock(fenced=True, info=info[1] if info else ""))
        if info:
            return None
        return after.lstrip() if _OPENS_DIFF.match(line, fence.start()) else after

    def _closes(self, index: int, line: str, fence: re.Match[str]) -> bool:
        if not fence[0].lstrip(" >").startswith(self._fence):
            return False
        before = line[: fence.start()]
        if not before.strip(" \t>") and (margin_width(line) <= self._margin or not self._in_diff):
            return True
        if _OPENS_DIFF.search(line, fence.end()):
            return True
        own_fence = self._in_diff and not before[self._margin + 1 :].strip()
        if index == self._last_fence and (self._tight or not own_fence):
            return True
        following = next(filter(None, self._lines[index + 1 : index + 20]), "")
        if following.strip(" \t>") == self._fence and margin_width(following) <= self._margin:
            return self._tight
        if not self._in_diff:
            return self._tight or line.endswith(self._fence)
        return not _CONTINUES.match(following) or bool(_OPENS_DIFF.search(following))

    def _close(self, line: str, fence: re.Match[str]) -> str | None:
        before, after = line[: fence.start()], line[fence.end() :]
        alone = not before.strip(" \t>") and margin_width(line) <= self._margin
        if not alone:
            self.blocks[-1].lines.append(before)
        self.blocks.append(TextBlock())
        self._fence, self._in_diff = "", False
        # The last block was never closed if this fence leads straight into a diff.
        if alone and _OPENS_DIFF.match(line, fence.start()):
            return line
        return after if after.strip() else None


def margin_width(line: str) -> int:
    return len(line) - len(line.lstrip(" \t>"))
