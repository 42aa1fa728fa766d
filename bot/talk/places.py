"""The paths, repository and language that a message confines itself to, as far as its shape shows."""

import re
from collections.abc import Iterator
from contextlib import suppress

from bot.diffs.languages import is_source, language_called, language_of
from bot.diffs.paths import TEST_PATHS
from bot.errors import Refused
from bot.memory.drafts import clean_paths
from bot.memory.records import Scope
from bot.talk.threads import Situation

_TOKEN = re.compile(r"[\w*./@#+{}-]+|[,;:!?]")
_WITHIN = {"in", "for", "under", "inside", "within", "across", "für", "unter", "dans", "pour", "en", "para"}
_ELSEWHERE = {"from", "to", "into", "outside", "except", "not", "but", "than", "via", "through", "import"}
_DETERMINERS = {"the", "our", "all", "any", "my", "unit", "of", "den", "les", "los"}
_FOLDER_NOUNS = {"folder", "directory", "dir", "package", "module"}
_REPO_NOUNS = {"repo", "repository"}
_CODE_NOUNS = {"code", "files", "file", "services", "projects"}
_EVERYDAY = {"go", "make", "batch", "c", "r", "swift", "dart", "rust", "shell", "sql", "html", "node"}


def place_in(text: str, situation: Situation) -> Scope:
    """What the words confine a rule to, as "in billing/" does and "import it from lib/money.py" does not."""
    place, folders = Scope(), _folders(situation)
    for before, token, after in _in_context(text):
        within, word = before in _WITHIN, token.lower()
        if repo := _repo(word, within or before in _REPO_NOUNS, before, after, situation, folders):
            named, confines = Scope(repo), before not in _ELSEWHERE
        elif paths := _paths(token, within, after, folders):
            is_folder = token.endswith("/") or "*" in token or after in _FOLDER_NOUNS | _CODE_NOUNS
            named, confines = Scope(paths=paths), within or (is_folder and before not in _ELSEWHERE)
        elif language := language_named(token):
            confines = after in _CODE_NOUNS or (within and (word not in _EVERYDAY or token != word))
            confines |= word not in _EVERYDAY and not before and after in ":,"
            named = Scope(language=language)
        else:
            continue
        place = _joined(place, named) if confines else place
    return place


def language_named(token: str) -> str | None:
    language = language_called(token)
    return (
        language
        if is_source(language) and token.lower() not in ("docker", "postgres", "postgresql")
        else None
    )


def usable_paths(*globs: str) -> tuple[str, ...]:
    with suppress(Refused):
        return clean_paths(globs)
    return ()


def _joined(scope: Scope, more: Scope) -> Scope:
    paths = tuple(dict.fromkeys(scope.paths + more.paths))
    return Scope(scope.repo or more.repo, paths, scope.language or more.language)


def _in_context(text: str) -> Iterator[tuple[str, str, str]]:
    """Each token, between the words that govern it. In "in a/ and b/", "in" governs both."""
    prose = re.sub(r"```.*?```|\w+://\S+", " ", text, flags=re.DOTALL)
    tokens = [token.rstrip(".") or "." for token in _TOKEN.findall(prose)]
    before, earlier = "", ""
    for place, token in enumerate(tokens):
        yield before, token, "".join(tokens[place + 1 : place + 2]).lower()
        word = token.lower()
        if word in ("and", "or", ",") and "/" in before and "/" in "".join(tokens[place + 1 : place + 2]):
            before = earlier
        elif word not in _DETERMINERS and not (word in _WITHIN and before in ("except", "not", "but")):
            before, earlier = word, before


def _folders(situation: Situation) -> set[str]:
    paths = [file.path or "" for file in situation.review.report.files] if situation.review else []
    paths += [glob for memory in situation.memories.values() for glob in memory.scope.paths]
    return {part for path in paths for part in path.split("/")[:-1] if part and "*" not in part}


def _repo(
    word: str, within: bool, before: str, after: str, situation: Situation, folders: set[str]
) -> str | None:
    known, called_so = {*situation.repos, situation.repo or ""}, bool({before, after} & _REPO_NOUNS)
    if "/" not in word:
        named = [repo for repo in known if repo.rpartition("/")[2] == word]
        is_meant = called_so or (within and word not in folders and after in ("", ",", ":"))
        return named[0] if is_meant and len(named) == 1 else None
    if word in known:
        return word
    if not re.fullmatch(r"[\w-]+/[\w.-]+", word) or language_of(word):
        return None
    return word if called_so or any(repo.startswith(word.split("/")[0] + "/") for repo in known) else None


def _paths(token: str, within: bool, after: str, folders: set[str]) -> tuple[str, ...]:
    path = token.removeprefix("./")
    if not re.search(r"[^\W\d]", path) or path.startswith("@"):
        return ()
    if "/" not in path and not path.startswith("*."):
        if (within or after in _CODE_NOUNS) and path.lower() in ("test", "tests", "specs"):
            return TEST_PATHS
        if within and (path in folders or after in _FOLDER_NOUNS) and path not in ("this", "that"):
            return usable_paths(f"**/{path}/**")
        return usable_paths(path) if within and "." in path and language_of(path) else ()
    if path.endswith("/"):
        # With no other slash, .gitignore's `billing/` is that folder at any depth.
        return usable_paths(path)
    # "and/or", "I/O" and "CI/CD" are not paths, and "/health" is a route.
    is_path = "*" in path or language_of(path) or path.split("/")[0] in folders
    is_placed = within and path.islower() and not path.startswith("/")
    return usable_paths(path) if is_path or is_placed else ()
