"""Finding a memory's words in other text, in any script, and taking them out.

A quotation is five words in a row, or all of a shorter text. Where a script has no spaces, each character
counts as part of a word. Code and filler words count for less, since unrelated texts share them.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from bot.memory.search.words import STOP_WORDS

Span = tuple[int, int]
_Run = tuple[str, ...]

_WORD = 12
"""The weight of one word."""
_QUOTATION = 5 * _WORD
_TELLING = 2
"""A quotation has this many words that are not filler."""
HAN = "\u3005\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc\uff66-\uff9d"
# Korean has spaces, but whoever quotes it joins a particle to the last word.
_HANGUL = "\uac00-\ud7a3"
_THAI_TO_KHMER = "\u0e01-\u0fff\u1000-\u109f\u1780-\u17d3"
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff\u3099\u309a\uff9e\uff9f"
_UNSPACED = HAN + _KANA + _HANGUL + _THAI_TO_KHMER
# Markup is stepped over, so that a text matches as well after it has been escaped.
_PIECE = re.compile(
    rf"&(?:amp|lt|gt);|(?P<han>[{HAN}])|(?P<syllable>[{_KANA}{_HANGUL}][{_MARKS}]*)|(?P<letter>[{_THAI_TO_KHMER}])"
    rf"|(?P<word>[^\W_{_UNSPACED}](?:(?:\\?_)*(?:[^\W_{_UNSPACED}]|[{_MARKS}]))*)"
)
_WEIGHTS = {"word": _WORD, "han": 8, "syllable": 5, "letter": 3}


class _Unit(NamedTuple):
    """A word, or one character of a script without spaces."""

    key: str
    start: int
    end: int
    weight: int


def without_quotes(text: str, sources: Iterable[str]) -> str:
    """Each quotation of a source becomes an ellipsis."""
    return blanked(text, quotations(text, sources))


def quotations(
    text: str, sources: Iterable[str], known: Iterable[str] = (), *, fewest_words: int = 0
) -> list[Span]:
    """Where the text quotes a source, other than in words that a `known` text has too."""
    units, pairs = _read(text)
    spoken, spans = _keys(text), []
    allowed: str | None = None
    for source in sources:
        stored, its_pairs = _read(source)
        if (its_pairs and its_pairs.isdisjoint(pairs)) or _weight(stored) < fewest_words * _WORD:
            continue
        for run in _runs(source):
            wanted = f" {' '.join(run)} "
            if (at := spoken.find(wanted)) < 0:
                continue
            allowed = "|".join(map(_keys, known)) if allowed is None else allowed
            while at >= 0 and wanted not in allowed:
                first = spoken.count(" ", 0, at)
                spans.append((units[first].start, units[first + len(run) - 1].end))
                at = spoken.find(wanted, at + 1)
    return spans


def blanked(text: str, spans: Iterable[Span]) -> str:
    """Line breaks and an odd backtick stay, so that the markup around a quotation still holds."""
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    for start, end in reversed(merged):
        lines = text[start:end].split("\n")
        kept = ("…" + "`" * (line.count("`") % 2) if re.search(r"\w", line) else line for line in lines)
        text = text[:start] + "\n".join(kept) + text[end:]
    return text


def telling_words(sources: Iterable[str]) -> set[str]:
    """Every quotation of a source holds one of these, so a search can narrow by them."""
    return {max(run, key=len) for source in sources for run in _runs(source)}


def _runs(source: str) -> Iterator[_Run]:
    """The shortest quotation from each word on, or the whole source if it has none."""
    units, found = _read(source)[0], False
    for first in range(len(units)):
        weight = telling = 0
        for last in range(first, len(units)):
            weight += units[last].weight
            telling += units[last].key not in STOP_WORDS
            if weight >= _QUOTATION and telling >= _TELLING:
                found = True
                yield tuple(unit.key for unit in units[first : last + 1])
                break
    if units and not found:
        yield tuple(unit.key for unit in units)


def _weight(units: Iterable[_Unit]) -> int:
    return sum(unit.weight for unit in units)


def _keys(text: str) -> str:
    return f" {' '.join(unit.key for unit in _read(text)[0])} "


@lru_cache(maxsize=8192)
def _read(text: str) -> tuple[tuple[_Unit, ...], frozenset[tuple[str, str]]]:
    """Its units, and the pairs of neighbours by which most sources are ruled out at once."""
    units: list[_Unit] = []
    in_code, end, after_word = False, 0, False
    for piece in _PIECE.finditer(text):
        if not piece.lastgroup:
            continue
        gap, is_word = text[end : piece.start()], piece.lastgroup == "word"
        in_code ^= gap.count("`") % 2 == 1
        weight = _WEIGHTS[piece.lastgroup]
        if is_word and after_word and not any(map(str.isspace, gap)):
            weight //= 3  # The rest of `a.b(c)`.
        key = unicodedata.normalize("NFKC", piece[0]).lower().replace("\\", "").replace(" ", "")
        units.append(_Unit(key, *piece.span(), weight // 2 if in_code and is_word else weight))
        end, after_word = piece.end(), is_word
    return tuple(units), frozenset(pairwise(unit.key for unit in units))
