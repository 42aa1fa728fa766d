"""A guideline file's statements as entries, each with its scope and source."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from bot.diffs.languages import extensions_of, is_source, language_called, relatives
from bot.errors import Refused
from bot.learn.guidelines.documents import statements_of
from bot.learn.guidelines.front_matter import split_front_matter
from bot.learn.guidelines.outline import Guideline
from bot.learn.guidelines.relevance import for_review
from bot.learn.imports.entries import Entry
from bot.learn.imports.rows import entry_of
from bot.memory.markdown_export import exported_fields, split_export
from bot.memory.records import Scope

# Rules about SQL or HTML hold inside other languages' files too, and the rest are everyday words.
_CONFINES_NOTHING = {"sql", "html", "graphql", "protobuf", "dockerfile", "jupyter", "vue", "svelte", "make",
                     "cmake", "nix", "starlark", "batch", "node"}  # fmt: skip
_ALSO_WORDS = {"go", "c", "r", "shell", "swift"}
_FILLER = re.compile(
    r"cod(?:e|ing)|styles?|styleguide|guides?|guidelines?|conventions?|rules?|standards?|best|practices"
    r"|specific|files?|scripts?|instructions|development|language|general|tests?|testing|formatting|naming"
    r"|patterns|idioms|writing|backend|frontend|and|or|for|in|on|rails|\d+"
)


def languages_in(titles: Sequence[str]) -> tuple[str, ...]:
    """`titles` runs from the file's name and title down to the nearest heading, which counts most."""
    for depth, title in reversed(list(enumerate(titles))):
        words = re.findall(r"objective-c|[^\W_]+[+#]*", re.sub(r"`[^`]*`|\S+\.js\b", "", title.lower()))
        named = [word for word in words if _confining(word)]
        others = [word for word in words if word not in named and not _FILLER.fullmatch(word)]
        # A title such as "Python SDK" names the project, and "Go further" is no language at all.
        bracketed = named and re.search(rf"\({re.escape(named[0])}\b", title.lower())
        opens = named and depth > 1 and words[0] == named[0] and named[0] not in _ALSO_WORDS
        closes = named and words[-2:] == ["in", named[0]]
        listed = named and depth > 1 and named[0] in re.split(r"\s*/\s*", title.lower())
        if named and (not others or opens or bracketed or closes or listed):
            return tuple(dict.fromkeys(filter(None, map(_confining, named))))
    return ()


def _confining(word: str) -> str | None:
    language = language_called(word)
    return language if is_source(language) and _CONFINES_NOTHING.isdisjoint((word, language)) else None


def as_used(named: Sequence[str], present: Collection[str]) -> list[str]:
    """The named languages that the repository has, or else their relatives, or else all that were named."""
    kin = [other for name in named for other in relatives(name) if other in present]
    return [name for name in named if name in present] or kin or [n for n in named if n not in _ALSO_WORDS]


def confine(paths: tuple[str, ...], languages: Sequence[str]) -> tuple[tuple[str, ...], str | None]:
    """A scope's paths and language. It holds one language, so several become globs."""
    if not all(glob.endswith("/**") for glob in paths):
        return paths, None if any("*." in glob for glob in paths) or len(languages) != 1 else languages[0]
    if len(languages) < 2:
        return paths, languages[0] if languages else None
    endings = dict.fromkeys(ending for language in languages for ending in extensions_of(language))
    return tuple(f"{folder}/*.{ending}" for folder in paths or ("**",) for ending in endings), None


@dataclass(slots=True)
class GuidelineEntries:
    entries: list[Entry] = field(default_factory=list)
    """Rules, and the statements that are left out."""
    problems: list[tuple[int, str]] = field(default_factory=list)
    """The line of each rule that cannot be stored, and why."""


def guideline_entries(
    text: str, path: str, scope: Scope, *, reviewable: bool = False, languages: Collection[str] | None = None
) -> GuidelineEntries:
    """`scope` already holds the paths of the file's front matter.

    `reviewable` leaves out what no change could break. `languages` are those that the repository has.
    """
    exported, rest = split_export(split_front_matter(text)[0])
    statements = statements_of(rest, path)
    # "Use tabs." means little without "Frontend" above it.
    sectioned = len({rule.heading for rule in statements if not rule.left_out}) > 1
    statements = for_review(statements, path) if reviewable else statements
    found = GuidelineEntries()
    for rule in exported:
        try:
            entry = entry_of(exported_fields(rule) | {"source": f"{path}:{rule.line}"}, path, scope)
            found.entries.append(replace(entry, exported=rule))
        except Refused as error:
            found.problems.append((rule.line, str(error)))
    for statement in statements:
        named = _languages(statement, path)
        meant = named if languages is None else as_used(named, languages)
        paths, language = confine(statement.paths or scope.paths, meant)
        row = {
            "text": statement.text,
            "paths": list(paths),
            "language": language,
            "source": f"{path}:{statement.line}",
            "rationale": f"Under “{statement.heading}”" if sectioned and statement.heading else None,
        }
        why = statement.left_out
        try:
            found.entries.append(replace(entry_of(row, path, scope), heading=statement.heading, left_out=why))
        except Refused as error:
            found.problems += [] if why else [(statement.line, str(error))]
    return found


def _languages(statement: Guideline, path: str) -> tuple[str, ...]:
    label, colon, _ = statement.text.partition(": ")
    by_label = languages_in([label]) if colon else ()
    stem = PurePosixPath(path).name.partition(".")[0]
    return by_label or languages_in([stem if len(stem) > 1 else "", *statement.titles])
