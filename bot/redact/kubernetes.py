"""Every value in a Kubernetes Secret is a credential, whatever its key."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import pairwise

from bot.redact.markers import PRECAUTION, Redaction, guess_marker
from bot.redact.names import SecretName, Strength
from bot.redact.source import SourceText, nested_lines
from bot.redact.values import is_words, marker_for

_ANY_KEY = SecretName("secret", Strength.CERTAIN)
_DOCUMENT = re.compile(r"\n[-+ ]?(?:---[ \r]*(?=\n)|```|[ ]{0,8}- apiVersion:)")
_KIND = re.compile(r"""kind["']?: ["']?(Secret|ConfigMap|\w+Secret)\b""")
_SECRET_FILE = re.compile(r"(?i)(?<!external)(?<!external-)secret[^/]*\.ya?ml")
_SECRET_TYPE = re.compile(r"""type"?: ["']?(?:Opaque|kubernetes\.io/)""")
_DATA = re.compile(
    r"""(?m)^(?:@@[^@\n]{1,50}@@ |[-+ ]?[ ]*+)"""
    r"""(?P<key>"?(?:data|stringData)"?):[ ]*+(?:\{(?P<inline>.*+))?\r?$"""
)
_PAIR = r"""["']?[\w.-]{1,253}+["']?:[ ]++"""
_ENTRY = re.compile(rf"""{_PAIR}(?:!!binary )?["']?(?P<value>.*?)["']?,?(?: #.*)?$""")
_INLINE_ENTRY = re.compile(rf"""(?<![\w.-]){_PAIR}["']?(?P<value>[^\s"',}}]++)""")
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?")


def secret_data(source: SourceText) -> Iterator[Redaction]:
    text = source.text
    if not any(key in text for key in ("ata:", 'ata":')):
        return
    edges = sorted({*source.starts, *(found.start() for found in _DOCUMENT.finditer(text)), len(text)})
    for start, end in pairwise(edges):
        if text.find("ata", start, end) >= 0:
            yield from _in_document(source, start, end)


def _in_document(source: SourceText, start: int, end: int) -> Iterator[Redaction]:
    text = source.text
    kinds = list(_KIND.finditer(text, start, end))
    # A hunk may not reach the line that gives the kind.
    hinted = _SECRET_FILE.search(source.file_at(start).path) or _SECRET_TYPE.search(text, start, end)
    done = start
    for data in _DATA.finditer(text, start, end):
        above = bisect(kinds, data.start(), key=re.Match.start) - 1
        is_secret = kinds[max(0, above)][1] == "Secret" if kinds else hinted or "stringData" in data["key"]
        if is_secret and data.start() >= done:
            for span in _values(source, data, end):
                done = span[1]
                if marker := _marker(source, *span, encoded="stringData" not in data["key"]):
                    yield Redaction(*span, marker)


def _values(source: SourceText, data: re.Match[str], end: int) -> Iterator[tuple[int, int]]:
    if data["inline"]:
        yield from (
            entry.span("value") for entry in _INLINE_ENTRY.finditer(source.text, *data.span("inline"))
        )
        return
    for first, last in nested_lines(source, data.start("key")):
        if last > end:
            return
        entry = _ENTRY.match(source.text, first, last)
        yield entry.span("value") if entry else (first, last)


def _marker(source: SourceText, start: int, end: int, *, encoded: bool) -> str | None:
    value = source.text[start:end]
    if not encoded and re.match(r"[\w.-]+ ?=(?!=|$)|#", value):
        return None  # A line of an embedded file, where the name decides as it does anywhere.
    marker = marker_for(value, _ANY_KEY, source.file_at(start))
    if marker == PRECAUTION and encoded and _BASE64.fullmatch(value) and (len(value) < 12 or is_words(value)):
        return guess_marker("secret", value)
    return marker
