"""What to search for, given a changed file. A raw diff makes a poor query."""

import keyword
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, zip_longest

from bot.diffs.types import FileDiff
from bot.memory.search.bm25 import saturated
from bot.memory.search.constructs import code_topics, path_topics
from bot.memory.search.words import content_words, stem

# The names that a rule mentions, and those that code uses. A name is told from a word by its form.


_LONGEST_CODE_LINE = 1000
_MOST_PARTS = 4

_SEPARATOR = re.compile(r"\??\.|::|->")
_CHAIN = re.compile(rf"(?<!\w)[^\W\d]\w*+(?:(?:{_SEPARATOR.pattern})[^\W\d]\w*+)*+")
_COMPOUND = re.compile(r"[^\W_]_+[^\W_]|^_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")
_QUOTED = re.compile(r"`+([^`]+)`+")
_CALLED = re.compile(r"(?<!\w)([^\W\d]\w*+)!?\(|(?<![\w.])@([^\W\d]\w*+)(?!\.\w)")
_BARE_CALL = re.compile(r"(?<![\w.>:])([^\W\d]\w*+)!?\(")
_HYPHENATED = re.compile(r"(?<![\w-])[^\W\d]\w*+(?:-\w++)+")
_IMPORT = re.compile(
    r"^(?:import|from|using|(?:pub )?use|#\s*include|require(?:_relative)?)\s.*"
    r"|\b(?:from\s|require\(|import\()\s*[\"'][^\"'\n]+"
    r"|^\"[\w./-]+\"$",
    re.MULTILINE,
)
_IMPORT_SYNTAX = frozenset(
    ("import", "from", "as", "using", "pub", "use", "include", "require", "type", "static", "self")
)
_STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
_UNIVERSAL = frozenset(
    (*keyword.kwlist, "self", "this", "null", "nil", "undefined", "true", "false", "const", "let", "new")
)
"""Keywords that nearly every hunk has, so that a rule which quotes one says nothing of this hunk."""
_SHORTEST_SNIPPET = 4
_COMMENT = re.compile(r"(?:^|\s)(?://|#\s|/\*|<!--).*|^\*(?: .*)?$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class UsedNames:
    clear: set[str]
    """Calls, imports, dotted names and compound identifiers."""
    loose: set[str]
    """Plain identifiers too, such as `data`, which a rule names only by quoting them."""
    wordlike: set[str]
    """Imports and bare calls that a rule may name with no mark, such as requests and eval."""
    code: str
    """Without comments and with single spaces, for finding `snippets` in."""


@lru_cache(maxsize=32768)
def mentioned(text: str) -> frozenset[str]:
    """`pickle` in backticks, print(), @cache, os.system, require_owner and useEffect, but no plain word."""
    names: set[str] = set()
    for token in text.split():
        if not (token.isalpha() and token[1:].islower()):
            names.update(_names_in_token(token))
    for span in _QUOTED.findall(text) if "`" in text else ():
        if len(span.split()) == 1:
            names.update(_HYPHENATED.findall(span) or map(_dotted, _CHAIN.findall(span)[:1]))
        names.update(_imported(span))
    return frozenset(name for name in names if len(name) > 1)


def snippets(text: str) -> list[str]:
    """Quoted code that is more than a name, such as `except Exception:`."""
    spans = (" ".join(span.split()) for span in _QUOTED.findall(text))
    return [span for span in spans if len(span) >= _SHORTEST_SNIPPET and not _CHAIN.fullmatch(span)]


def used(lines: Iterable[str]) -> UsedNames:
    code = _COMMENT.sub("", "\n".join(line[:_LONGEST_CODE_LINE] for line in map(str.strip, lines) if line))
    imported, tokens = _imported(code), code.split()
    distinct = " ".join(set(tokens))
    clear = imported | _called(distinct) | set(_HYPHENATED.findall(distinct))
    for dotted in set(_CHAIN.findall(distinct)):
        parts = _SEPARATOR.split(dotted)
        clear.update(_runs(parts), filter(_COMPOUND.search, parts))
    loose = set(re.findall(r"\w+", _STRING.sub("", code))) - _UNIVERSAL
    bare = imported.union(_BARE_CALL.findall(distinct))
    wordlike = {word.lower() for word in bare if word.isalpha() and not _COMPOUND.search(word)}
    return UsedNames(clear, loose, wordlike, " ".join(tokens))


@lru_cache(maxsize=65536)
def _names_in_token(token: str) -> tuple[str, ...]:
    # "file(s)" calls nothing.
    names, called = [], _called(token.replace("(s)", ""))
    for dotted in _CHAIN.findall(token):
        parts = _SEPARATOR.split(dotted)
        if len(parts) > 1 and max(map(len, parts)) > 1:
            names.append(".".join(parts[-_MOST_PARTS:]))
        # `get` alone is not what `requests.get()` names, but `select_related` is known on any receiver.
        if _COMPOUND.search(parts[-1]) or dotted in called:
            names.append(parts[-1])
    return tuple(names)


def _called(text: str) -> set[str]:
    return {call or decorator for call, decorator in _CALLED.findall(text)}


def _imported(code: str) -> set[str]:
    return set(re.findall(r"[^\W\d][\w-]*", " ".join(_IMPORT.findall(code)))) - _IMPORT_SYNTAX


def _dotted(dotted: str) -> str:
    return ".".join(_SEPARATOR.split(dotted)[-_MOST_PARTS:])


def _runs(parts: list[str]) -> Iterator[str]:
    """`self.db.commit` gives self.db, self.db.commit and db.commit."""
    for start in range(len(parts) - 1):
        for end in range(start + 2, min(start + _MOST_PARTS, len(parts)) + 1):
            yield ".".join(parts[start:end])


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
