"""The area that an overview files a memory under. It has no bearing on what answers a question."""

from collections import Counter
from functools import lru_cache
from itertools import takewhile

from bot.memory.records import Memory
from bot.memory.search.words import terms

OTHER = "other"

_SUBJECTS = {
    "security": "security secure auth authentication authorization secret credential password injection "
    "sanitize permission vulnerability encrypt",
    "payments": "payment money refund invoice billing charge currency idempotency",
    "testing": "test assert mock fixture coverage flaky",
    "errors": "error exception failure retry timeout null validate",
    "logging": "log logger metric tracing observability monitoring",
    "data": "database sql query migration schema transaction table cache",
    "concurrency": "concurrency concurrent thread lock async race goroutine",
    "performance": "performance optimize allocation expensive efficient latency",
    "api": "api endpoint http request response webhook compatibility",
    "configuration": "config configuration setting environment flag",
    "delivery": "ci deploy release docker container workflow dependency commit branch version",
    "docs": "documentation docstring comment readme docs typo",
    "naming": "name rename identifier",
    "style": "style formatting readability duplication refactor simplify import indentation lint",
}
_SUBJECT_OF = {term: subject for subject, words in _SUBJECTS.items() for term in terms(words)}


def area_of(memory: Memory) -> str:
    """Its folder if it has one, or else its subject, or else its language."""
    for glob in memory.scope.paths:
        *parts, last = glob.strip("/").removeprefix("**/").split("/")
        folders = list(takewhile(lambda part: not set(part) & set("*?[!."), [*parts, last]))
        if folders:
            return "/".join(folders[:2])[:60] + "/"
    return _subject(f"{memory.kind or ''} {memory.text}") or memory.scope.language or OTHER


@lru_cache(maxsize=16384)
def _subject(text: str) -> str | None:
    votes = Counter(_SUBJECT_OF[term] for term in terms(text) if term in _SUBJECT_OF)
    return votes.most_common(1)[0][0] if votes else None
