"""What to search for, given a changed file. A raw diff makes a poor query."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from bot.diffs.types import FileDiff
from bot.memory.search.bm25 import saturated
from bot.memory.search.constructs import code_topics, path_topics
from bot.memory.search.identifiers import UsedNames, used
from bot.memory.search.words import content_words, stem

_PROSE = ("markdown", "text")
_CONTEXT_WEIGHT = 0.4
_TOPIC_WEIGHT = 0.75
_LONGEST_LINE = 240


@dataclass(frozen=True, slots=True)
class FileQuery:
    words: list[str]
    """For Hindsight, in reading order."""
    gist: list[str]
    """The same words, the most telling first."""
    weights: dict[str, float]
    """For BM25, by term."""
    names: UsedNames
    """On added and removed lines."""
    nearby_names: set[str]
    """On the lines around them, and the file's own name."""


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

    # For Hindsight, a long change is told by its commonest words.
    # The path is left to BM25: its folders would drown out a short change.
    commonest = [word for word, _ in Counter(code).most_common()]
    nearby = used([*_code(file, " "), *(hunk.heading for hunk in file.hunks)]).clear
    return FileQuery(
        words=list(dict.fromkeys([*kind, *code, *topics])),
        gist=_in_turn([commonest, [*kind, *topics]]),
        weights=weights,
        names=used(_code(file, "+-")),
        nearby_names=nearby | {(file.path or "").rpartition("/")[2]},
    )


def search_text(queries: Sequence[FileQuery], most_words: int) -> str:
    """One search for these files, which share the words equally."""
    kept = set(_in_turn(query.gist[:most_words] for query in queries)[:most_words])
    return " ".join(dict.fromkeys(word for query in queries for word in query.words if word in kept))


def _in_turn(lists: Iterable[list[str]]) -> list[str]:
    return list(dict.fromkeys(filter(None, chain.from_iterable(zip_longest(*lists)))))


def _code(file: FileDiff, marks: str) -> list[str]:
    """Unsampled, since one line among thousands may break a rule. Of prose, only what is quoted as code."""
    lines = [line.text for line in file.lines() if line.mark in marks]
    if file.language in _PROSE:
        return [span for line in lines for span in line.split("`")[1::2]]
    return lines


def _sample(lines: Iterable[str], characters: int) -> str:
    kept = [line.strip()[:_LONGEST_LINE] for line in lines if line.strip()]
    step = sum(map(len, kept)) // max(characters, 1) + 1
    return "\n".join(kept[::step])
