"""Whether a finding's own words concern a topic that is never muted, whatever its label says."""

import re
from collections.abc import Iterator
from functools import cache

from bot.review.guard_words import CERTAIN, CONSEQUENCE, COSMETIC, HARM, HARMLESS, SUGGESTIVE, TIDYING

_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SENTENCE_END = re.compile(r"[.!?](?=\s)")
_NOT_A_WORD = re.compile(r"[^a-z0-9|]+")
_CODE = re.compile(r"```.*?```|`[^`\n]{1,200}`|\b(?=\w{0,60}?(?:[a-z]{2}[A-Z]|\w[_.]\w))[\w.]+", re.S)
_GAP = r"(?: [a-z0-9]+){0,7}? "


def guarded_topic(text: str) -> str | None:
    """One of `GUARDED_TOPICS`, or None. It errs towards a topic: a wrong one only shows a finding."""
    words = _words(text)
    if _says(HARM, words):
        return _most_mentioned(CERTAIN, words) or _most_mentioned(SUGGESTIVE, words)
    if _says(COSMETIC, words):
        # A typo in `refundPayment` is about the typo, so only the prose around the code counts.
        prose = _words(_CODE.sub(" ", text))
        return _most_mentioned(CERTAIN, prose) or _most_mentioned(SUGGESTIVE, prose, at_least=3)
    only_tidies = _says(TIDYING, words) and not _says(CONSEQUENCE, words)
    return _most_mentioned(CERTAIN, words) or _most_mentioned(SUGGESTIVE, words, 2 if only_tidies else 1)


def _says(phrases: str, words: str) -> bool:
    return bool(_phrases(phrases).search(words))


def _words(text: str) -> str:
    """Lower-case words, with identifiers taken apart and a bar between sentences."""
    text = _WORD_BREAK.sub(" ", text).lower().replace("’", "'").replace("can't", "cannot")
    text = _SENTENCE_END.sub(" | ", text.replace("|", " ").replace("n't", " not"))
    return _phrases(HARMLESS).sub("|", _NOT_A_WORD.sub(" ", text))


def _most_mentioned(lexicon: dict[str, str], words: str, at_least: int = 1) -> str | None:
    counts = {topic: len(set(_phrases(source).findall(words))) for topic, source in lexicon.items()}
    topic = max(counts, key=counts.__getitem__)
    return topic if sum(counts.values()) >= at_least else None


@cache
def _phrases(source: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?=\w)(?:{'|'.join(_expressions(source))})\b", re.ASCII)


def _expressions(source: str) -> Iterator[str]:
    for phrase in re.split(r"[,\n]", source):
        if phrase := phrase.strip():
            yield phrase.replace("(", "(?:").replace("*", r"\w*").replace(" ~ ", _GAP)
