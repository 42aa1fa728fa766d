"""What to search for, given a changed file. A raw diff makes a poor query."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from bot.diffs.types import FileDiff
from bot.memory.search.bm25 import saturated
from bot.memory.search.constructs import code_topics, path_topics, subjects
from bot.memory.search.words import content_words, stem

_PROSE = ("markdown", "text")
_CODE_WORDS = 80
_CONTEXT_WEIGHT = 0.4
_TOPIC_WEIGHT = 0.75
_LONGEST_LINE = 240


@dataclass(frozen=True, slots=True)
class FileQuery:
    text: str
    """For Hindsight."""
    weights: dict[str, float]
    """For BM25, by term."""
    absent: dict[str, float]
    """The subjects that the file shows no sign of, which count against a memory."""


def file_query(file: FileDiff, characters: int) -> FileQuery:
    """Reads about `characters` of the added code, from all over the file."""
    changed = _sample((line.text for line in file.added()), characters) or _sample(
        (line.text for line in file.lines() if line.mark == "-"), characters
    )
    around = [
        *(hunk.heading for hunk in file.hunks),
        *(line.text for line in file.lines() if line.mark != "+"),
    ]
    path = content_words(file.path or "")
    kind = content_words(" ".join([file.language or "", *path_topics(file.path or "")]))
    topics = [] if file.language in _PROSE else content_words(" ".join(code_topics(changed)))
    code = content_words(changed)

    weights: dict[str, float] = defaultdict(float)
    context = content_words(_sample(around, characters // 2))
    for words, weight in (
        (path, 1),
        (kind, 1),
        (code, 1),
        (context, _CONTEXT_WEIGHT),
        (topics, _TOPIC_WEIGHT),
    ):
        for term, count in Counter(map(stem, words)).items():
            weights[term] += weight * saturated(count)

    # The embedding model reads only so much, so a long change is told by its commonest words.
    # The path is left to BM25: its folders would drown out a short change.
    commonest = {word for word, _ in Counter(code).most_common(_CODE_WORDS)}
    told = [*kind, *(word for word in code if word in commonest), *topics]
    absent = {term: weight for term, weight in subjects().items() if term not in weights}
    return FileQuery(" ".join(dict.fromkeys(told)), weights, absent)


def _sample(lines: Iterable[str], characters: int) -> str:
    kept = [line.strip()[:_LONGEST_LINE] for line in lines if line.strip()]
    step = sum(map(len, kept)) // max(characters, 1) + 1
    return "\n".join(kept[::step])
