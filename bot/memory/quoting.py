"""Taking a memory's words out of other text."""

import re
from collections.abc import Iterable

_RUN = 5
"""This many words in a row make a quotation."""


def without_quotes(text: str, sources: Iterable[str]) -> str:
    """Each run of words that the text shares with a source becomes an ellipsis."""
    words = list(re.finditer(r"\w+", text))
    spoken = [word[0].lower() for word in words]
    quoted: set[int] = set()
    for source in sources:
        stored = re.findall(r"\w+", source.lower())
        size = min(_RUN, len(stored))
        runs = {tuple(stored[i : i + size]) for i in range(len(stored) - size + 1)}
        for i in range(len(spoken) - size + 1):
            if tuple(spoken[i : i + size]) in runs:
                quoted.update(range(i, i + size))
    for i in sorted(quoted, reverse=True):
        goes_on = i - 1 in quoted
        start = words[i - 1].end() if goes_on else words[i].start()
        text = text[:start] + ("" if goes_on else "…") + text[words[i].end() :]
    return text


def telling_words(sources: Iterable[str]) -> set[str]:
    """Every quotation of a source holds one of these, so a search can narrow by them."""
    found = set()
    for stored in (re.findall(r"\w+", source.lower()) for source in sources):
        found |= {max(stored[i : i + _RUN], key=len) for i in range(max(len(stored) - _RUN, 0) + 1) if stored}
    return found
