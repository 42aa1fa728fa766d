"""All of a repository's guidelines as one import."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from bot.diffs.languages import language_of
from bot.errors import Refused
from bot.memory.guidelines.choosing import Progress, choose
from bot.memory.guidelines.discovery import GuideFile, Read, discover
from bot.memory.guidelines.front_matter import split_front_matter
from bot.memory.imports.entries import Entry, ImportFile, ImportSet, file_key
from bot.memory.imports.guideline_entries import guideline_entries
from bot.memory.records import Scope
from bot.memory.words import count
from bot.model.client import Model


def read_repository(paths: Sequence[str], read: Read, scope: Scope, location: str = "") -> ImportSet:
    """`paths` is every file on the default branch. `location` stands in for a repository. This blocks."""
    top = f"{scope.repo or location}/"
    found = discover(paths, read)
    languages = {language for path in paths if (language := language_of(path))}
    files = []
    for guide in found.files.values():
        try:
            files.append(_read_guide(guide, scope, top, languages))
        except Refused as error:
            found.skipped[guide.path] = str(error)
            found.unreadable.add(guide.path)
    unreadable = frozenset(_keys(scope, top, path)[0] for path in found.unreadable)
    return ImportSet(files, scope, found.skipped, unreadable, location="" if scope.repo else top)


async def chosen_by_model(
    files: ImportSet, model: Model, *, only: Collection[str] | None = None, progress: Progress | None = None
) -> ImportSet:
    """The same statements, sorted by the model. `only` limits it to these ids, such as `Plan.unjudged`."""
    asked = [
        entry
        for file in files.files
        for entry in sorted([*file.entries, *file.left_out], key=_line)
        if not entry.exported and (only is None or entry.id in only)
    ]
    places = [(" > ".join(filter(None, [entry.file, entry.heading])), entry.draft.text) for entry in asked]
    choice = await choose(model, places, progress)
    reasons = {asked[at].id: why for at, why in choice.reasons.items()}
    notes = list(files.notes)
    if missed := len(asked) - len(choice.reasons):
        note = f"The model did not judge {count(missed, 'statement')}, so wording and headings decided there."
        notes.append(f"{note} {choice.failure or ''}".strip())
    return replace(with_reasons(files, reasons), notes=notes)


def with_reasons(files: ImportSet, reasons: Mapping[str, str | None]) -> ImportSet:
    """`reasons` say, by `Entry.id`, why a statement is left out. None makes it a rule."""

    def judged(file: ImportFile) -> ImportFile:
        entries = sorted([*file.entries, *file.left_out], key=_line)
        return _holding(
            file, [replace(each, left_out=reasons.get(each.id, each.left_out)) for each in entries]
        )

    return replace(files, files=[judged(file) for file in files.files])


def _keys(scope: Scope, top: str, path: str) -> tuple[str, str]:
    """The key that `memory import` gives the file in a clone, and the one that it gave without a remote."""
    folder, slash, name = path.rpartition("/")
    return file_key(scope, top + folder + slash, name), file_key(scope, folder + slash, name)


def _read_guide(guide: GuideFile, scope: Scope, top: str, languages: set[str]) -> ImportFile:
    text = split_front_matter(guide.text.replace("\r\n", "\n"))[0]
    found = guideline_entries(
        text, guide.path, replace(scope, paths=guide.paths), reviewable=True, languages=languages
    )
    notes = [f"{guide.path}:{line} was left out. {why}" for line, why in found.problems]
    # A repository's files speak for that repository alone.
    own = [entry for entry in found.entries if entry.draft.scope.repo == scope.repo]
    if others := len(found.entries) - len(own):
        notes.append(f"{guide.path} has {count(others, 'rule')} for other repositories, which I left out.")
    key, former = _keys(scope, top, guide.path)
    return _holding(ImportFile([], key, guide.path, notes=notes, former_keys=(former,)), own)


def _holding(file: ImportFile, entries: list[Entry]) -> ImportFile:
    rules = [entry for entry in entries if not entry.left_out]
    return replace(file, entries=rules, left_out=[entry for entry in entries if entry.left_out])


def _line(entry: Entry) -> int:
    return int((entry.draft.source or "0").rpartition(":")[2])
