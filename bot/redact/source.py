"""The text being redacted, and what kind of file each part of it comes from."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from bot.diffs.languages import is_source, language_of
from bot.diffs.paths import is_sample

Syntax = Literal["code", "config", "unknown"]
"""A bare word is a variable in code and a literal in configuration. Chat and documents hold both."""

_READ_HEADER = re.compile(r"\npath (.*)\npath .*")
_DIFF_HEADER = re.compile(r"\n(?:diff --git .* b/|\+\+\+ (?!/dev/null)(?:b/)?)([^\t\n]*)")
_BARE_LITERALS = ("yaml", "ini", "shell", "dockerfile", "make", "batch")
_TRANSLATIONS = re.compile(
    r"(?i)(?:^|[/._-])(?:locales?|i18n|l10n|intl|langs?|languages|translations?|messages|strings)[/._-]"
    r"|\.(?:pot?|arb|xlf|xliff|resx|strings|ftl)$|(?:^|/)(?!db|ci|qa)[a-z]{2}(?:[_-][a-z]{2})?\.(?:json|ya?ml)$"
)
_LINE_REACH = 300


class FileTraits(NamedTuple):
    path: str
    syntax: Syntax
    translations: bool
    examples: bool
    """Tests and samples, where people make up short passwords."""


class SourceText:
    def __init__(self, text: str, path: str | None) -> None:
        self.text = text
        # A case-blind scan is slow. This copy has one byte for each character.
        self._lowered = text.encode("ascii", errors="replace").lower()
        # A changed line can pose as `+++ b/…`, but not as a header that `read_files` wrote.
        header = _READ_HEADER if text.startswith("path ") else _DIFF_HEADER
        headers = [] if path else list(header.finditer("\n" + text))
        self.starts = [0, *(found.start() for found in headers)]
        self._paths = [path or "", *(found[1].strip() for found in headers)]

    def file_at(self, position: int) -> FileTraits:
        return _traits(self._paths[bisect_right(self.starts, position) - 1][-_LINE_REACH:])

    def positions(self, words: Iterable[bytes]) -> list[int]:
        """Where these lower-case words start, in any case."""
        return sorted(found.start() for word in words for found in re.finditer(word, self._lowered))

    def line_before(self, position: int) -> str:
        return self.text[max(0, position - _LINE_REACH) : position].rpartition("\n")[2]


@lru_cache(maxsize=256)
def _traits(path: str) -> FileTraits:
    language = language_of(path)
    code = language is not None and is_source(language)
    syntax: Syntax = "config" if language in _BARE_LITERALS else "code" if code else "unknown"
    return FileTraits(path, syntax, bool(_TRANSLATIONS.search(path)), is_sample(path))


# The lines that are indented under a YAML key, in a file or in a diff.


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
