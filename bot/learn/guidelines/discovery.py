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
    read_text,
    resolve,
)
from bot.learn.guidelines.front_matter import split_front_matter
from bot.memory.globs import within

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
_MOST_BYTES = 2**20
_MOST_HOPS = 5


@dataclass(slots=True)
class GuideFile:
    path: str
    text: str
    paths: tuple[str, ...]
    """What it governs. Empty is the whole repository."""
    linked: bool = False
    """Whether it was found only through another file."""


@dataclass(slots=True)
class Discovery:
    files: dict[str, GuideFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    unreadable: set[str] = field(default_factory=set)
    """The skipped files whose earlier rules must not be taken for deleted."""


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
    """`read` may give a symbolic link's target, as git does, or the file behind it."""
    return _Search(set(paths), read).run()


class _Search:
    def __init__(self, listed: set[str], read: Read) -> None:
        self._listed, self._read = listed, read
        self._found = Discovery()
        self._by_text: dict[str, GuideFile] = {}

    def run(self) -> Discovery:
        waiting: deque[tuple[GuideFile, int]] = deque()
        for path in sorted(
            filter(is_guideline_path, self._listed), key=lambda at: (at.count("/"), at[0] == ".", at)
        ):
            if why := why_not_ours(path):
                self._found.skipped[path] = why
            elif file := self._add(path, None):
                waiting.append((file, 0))
        while waiting:
            referrer, hops = waiting.popleft()
            for path in self._references(referrer) if hops < _MOST_HOPS else ():
                if file := self._add(path, referrer):
                    waiting.append((file, hops + 1))
        return self._found

    def _add(self, path: str, referrer: GuideFile | None) -> GuideFile | None:
        """The file, if it is new or now governs more, so that what it points to must be looked at."""
        try:
            real, text = self._text(path)
            own = split_front_matter(text)[1]
        except Refused as error:
            self._found.skipped[path] = str(error)
            self._found.unreadable.add(path)
            return None
        # A README is about its own folder, whoever links to it.
        is_readme = "/readme." in path.lower()
        paths = within(folder_governed(path), own) if is_readme or not referrer else own or referrer.paths
        if not text.strip():
            return None
        # The same `@AGENTS.md` line means another file in each folder.
        identity = f"{real.rpartition('/')[0]}/{text}" if imports_in(text) else text.strip()
        known = self._by_text.get(identity)
        if real != path or (known and known.path != path):
            kind = "a link to" if real != path else "a copy of"
            self._found.skipped[path] = f"{kind} {known.path if known else real}"
        if not known:
            self._by_text[identity] = self._found.files[real] = GuideFile(real, text, paths, bool(referrer))
            return self._by_text[identity]
        wider = tuple(dict.fromkeys(known.paths + paths)) if known.paths and paths else ()
        if wider == known.paths or (referrer and not known.linked):
            return None
        known.paths = wider
        return known

    def _text(self, path: str) -> tuple[str, str]:
        for _ in range(_MOST_HOPS):
            data = self._read(path)
            if data is None or len(data) > _MOST_BYTES:
                raise Refused(f"{path} is larger than 1 MB." if data else f"{path} cannot be read.")
            text = read_text(data, path)
            target = resolve(path, text.strip()) if len(text) < 500 else None
            if not target or target not in self._listed:
                return path, text
            path = target
        raise Refused(f"{path} is a link that leads to no file.")

    def _references(self, file: GuideFile) -> Iterator[str]:
        for target in [*imports_in(file.text), *guides_linked_in(file.text)]:
            # Cursor, and many people, write paths from the top of the repository.
            places = (resolve(file.path, target), resolve("", target))
            path = next((place for place in places if place and place in self._listed), None)
            if path and not _VENDORED.search(path) and not is_guideline_path(path):
                yield path
        if is_coderabbit(file.path):
            try:
                named = GitIgnoreSpec.from_lines(named_guides(file.text, file.path))
            except (Refused, ValueError):
                return  # Reading its rules reports the fault.
            prose = (path for path in sorted(self._listed) if path.endswith(PROSE_SUFFIXES))
            yield from (path for path in prose if named.match_file(path) and not _VENDORED.search(path))
