"""The lines that are indented under a YAML key, in a file or in a diff."""

import re
from collections.abc import Iterator

from bot.diffs.secrets.source import SourceText

_LINE = re.compile(r"\n(?P<indent>[-+]?[ \t]*+)(?P<content>[^\r\n]*+)\r?")
_INDENT = re.compile(r"[-+]?[ \t]*+(?:- )?")


def nested_lines(source: SourceText, key: int) -> Iterator[tuple[int, int]]:
    """Where the content of each starts and ends. A diff's mark is one more column on every line."""
    before = source.line_before(key)
    indent = _INDENT.match(before)
    # Git's hunk heading is a line with no indent.
    depth = 1 if before.startswith("@@") else indent.end() if indent else 0
    position = source.text.find("\n", key)
    while position >= 0 and (line := _LINE.match(source.text, position)):
        position = line.end()
        if content := line["content"].rstrip():
            if len(line["indent"]) <= depth:
                return
            yield line.start("content"), line.start("content") + len(content)
