"""Finding a repository's guideline files, and the part of the repository that each one governs."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from pathspec import GitIgnoreSpec

from bot.errors import Refused
from bot.learn.guidelines.documents import (
    PROSE_SUFFIXES,
    guides_linked_in,
    imports_in,
    is_coderabbit,
    named_guides,
    resolve,
)
from bot.learn.guidelines.front_matter import split_front_matter
from bot.memory.globs import within
from bot.text import read_text

Read = Callable[[str], bytes | None]

_GUIDELINE_FILE = re.compile(
    r"(?:^|/)(?:(?:AGENTS?|CLAUDE|GEMINI|REVIEW|CONVENTIONS)\.md|\.(?:cursor|windsurf|cline)rules"
    r"|(?i:(?:contributing|(?:code|coding)[-_](?:style|standards|guidelines|conventions)|style[-_]?guide)"
    r"\.(?:mdx?|markdown|rst|txt))|CONTRIBUTING"
    r"|\.cursor/(?:rules/.+\.mdc?|[^/]+\.mdc|BUGBOT\.md)|\.(?:claude|windsurf)/rules/.+\.md|\.clinerules/.+\.md"
    r"|\.github/(?:copilot-instructions|instructions/.+\.instructions)\.md)$"
    r"|^(?:\.?coderabbit\.ya?ml|agents\.md|claude\.md)$"
)
_VENDORED = re.compile(
    r"(?i)(?:^|/)(?:_?vendor(?:ed|s)?|node_modules|bower_components|(?:third|3rd)[-_]?party|externals?|extern"
    r"|deps|site-packages|\.?venv|Pods|\.yarn|testdata|_*fixtures_*|\{\{[^/]*|\.claude/worktrees)/"
)
_TRANSLATION = re.compile(r"(?i)(?:^|/)(?:i18n|locales?|translations?|versioned_docs)/")
_TOOL_FOLDER = re.compile(
    r"(?:^|(?<=/))\.(?:(?:cursor|claude|windsurf|clinerules|gemini|codex|agents)/.*|github/(?:instructions/.*)?$)"
)
_DOCS_FOLDER = re.compile(r"(?i)(?:^|(?<=/))(?:docs?|documentation|website|contributing)/.*")
MOST_BYTES = 2**20
_MOST_HOPS = 5


@dataclass(slots=True)
class GuideFile:
    path: str
    text: str
    paths: tuple[str, ...]
    """What it governs. Empty is the whole repository."""
    hops: int = 0
    """How many links lead to it from a file that was found by its name."""


@dataclass(slots=True)
class Discovery:
    files: dict[str, GuideFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    unreadable: set[str] = field(default_factory=set)
    """The skipped files whose earlier rules must not be taken for deleted."""
    missing: list[tuple[str, str]] = field(default_factory=list)
    """Each file that imports one which is not there, with the name that it gives."""


def is_guideline_path(path: str) -> bool:
    return bool(_GUIDELINE_FILE.search(path))


def why_not_ours(path: str) -> str | None:
    return "vendored" if _VENDORED.search(path) else "a translation" if _TRANSLATION.search(path) else None


def folder_governed(path: str) -> str:
    """Empty, or ending in a slash. A tool's own folder stands for the one that holds it."""
    folder, slash, name = path.rpartition("/")
    folder = _TOOL_FOLDER.sub("", folder + slash)
    for_agents = re.match(r"(?i)(?:agents?|claude|gemini|review)\.md|\.\w+rules", name)
    # docs/AGENTS.md is about the docs, but docs/contributing.md is about the project.
    return folder if for_agents or not path.startswith(folder + name) else _DOCS_FOLDER.sub("", folder)


def discover(paths: Iterable[str], read: Read) -> Discovery:
    """A whole repository's. `read` may give a symbolic link's target, as git does, or the file behind it."""
    listed = set(paths)
    search = _Search(read, listed)
    for path in sorted(filter(is_guideline_path, listed), key=lambda at: (at.count("/"), at[0] == ".", at)):
        if why := why_not_ours(path):
            search.found.skipped[path] = why
        else:
            search.add(path)
    return search.follow()


def with_imports(file: GuideFile, read: Read) -> Discovery:
    """One file that a person named, and the files that it pulls in."""
    search = _Search(read, None)
    search.keep(file)
    return search.follow()


class _Search:
    """With no list of the repository's files, only imports are followed, and not links to other guides."""

    def __init__(self, read: Read, listed: set[str] | None) -> None:
        self.found = Discovery()
        self._read, self._listed = read, listed
        self._by_text: dict[str, GuideFile] = {}
        self._waiting: deque[GuideFile] = deque()

    def follow(self) -> Discovery:
        while self._waiting:
            referrer = self._waiting.popleft()
            for path in self._references(referrer):
                if referrer.hops < _MOST_HOPS:
                    self.add(path, referrer)
                elif path not in self.found.files:
                    self.found.skipped[path] = f"more than {_MOST_HOPS} links away"
        return self.found

    def add(self, path: str, referrer: GuideFile | None = None) -> None:
        try:
            real, text = self._text(path)
            own = split_front_matter(text)[1]
        except Refused as error:
            self.found.skipped[path] = str(error)
            self.found.unreadable.add(path)
            return
        # A README is about its own folder, whoever links to it.
        is_readme = "/readme." in path.lower()
        paths = within(folder_governed(path), own) if is_readme or not referrer else own or referrer.paths
        if text.strip():
            kept = self.keep(GuideFile(real, text, paths, referrer.hops + 1 if referrer else 0))
            if kept.path != path:
                self.found.skipped[path] = f"{'a link to' if real != path else 'a copy of'} {kept.path}"

    def keep(self, file: GuideFile) -> GuideFile:
        """Returns the first file with this text, which from now on governs this one's paths too."""
        # The same `@AGENTS.md` line means another file in each folder.
        folder = file.path.rpartition("/")[0] if imports_in(file.text) else ""
        known = self._by_text.setdefault(f"{folder}/{file.text.strip()}", file)
        wider = tuple(dict.fromkeys(known.paths + file.paths)) if known.paths and file.paths else ()
        # A link does not widen a file that stands in a folder of its own.
        if known is file or (wider != known.paths and (known.hops or not file.hops)):
            known.paths = wider
            self.found.files[known.path] = known
            self._waiting.append(known)
        return known

    def _exists(self, path: str) -> bool:
        if self._listed is None:
            return self._read(path) is not None
        return path in self._listed and not _VENDORED.search(path)

    def _text(self, path: str) -> tuple[str, str]:
        for _ in range(_MOST_HOPS):
            if (data := self._read(path)) is None:
                raise Refused("it cannot be read, or is a link that leads outside the repository")
            if len(data) > MOST_BYTES:
                raise Refused(
                    "it is over the limit of 1 MB. Split it, or give it to `precedent memory import`"
                )
            text = read_text(data, path)
            target = resolve(path, text.strip()) if len(text) < 500 else None
            if not target or not self._exists(target):
                return path, text
            path = target
        raise Refused("it is a link that leads to no file")

    def _references(self, file: GuideFile) -> Iterator[str]:
        imports = imports_in(file.text)
        for target in imports if self._listed is None else [*imports, *guides_linked_in(file.text)]:
            # Cursor, and many people, write paths from the top of the repository.
            places = (resolve(file.path, target), resolve("", target))
            path = next((place for place in places if place and self._exists(place)), None)
            if path is None and target in imports:
                self.found.missing.append((file.path, target))
            elif path and not (self._listed and is_guideline_path(path)):
                yield path
        if self._listed and is_coderabbit(file.path):
            try:
                named = GitIgnoreSpec.from_lines(named_guides(file.text, file.path))
            except (Refused, ValueError):
                return  # Reading its rules reports the fault.
            prose = (path for path in sorted(self._listed) if path.endswith(PROSE_SUFFIXES))
            yield from (path for path in prose if named.match_file(path) and self._exists(path))
