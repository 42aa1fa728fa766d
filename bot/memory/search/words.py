"""Words of prose and of code, and the terms that they are matched by."""

import re
from functools import lru_cache

from Stemmer import Stemmer

# Splits identifiers too: parseHTTPHeader_v2 gives parse, http, header. Keeps i18n and URLs whole.
_WORD = re.compile(r"\b[a-z]\d+[a-z]\b|[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_LONGEST_WORD = 30

_STOP_WORDS = """
a about after again all also am an and any anyone anything are aren as at be been before being both but by
can could did didn do does doesn doing don each else ever every for from had has have having he her here him
his how i if in instead into is isn it its just ll may me might more most must my no nor not of on once one
only or other our ours out over own per rather re same shall she should shouldn so some such than that the
their them then there these they this those through to too under until up us ve very was we were what when
where whether which while who whom why will with within without won would you your
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text) if 1 < len(word) <= _LONGEST_WORD]


def content_words(text: str) -> list[str]:
    return [word for word in words(text) if word not in STOP_WORDS]


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    # A stemmer keeps its word as state, so threads cannot share one.
    return str(Stemmer("english", 0).stemWord(word))


def terms(text: str) -> list[str]:
    return [stem(word) for word in content_words(text)]
