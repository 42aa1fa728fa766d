"""Path globs as people write them, turned into the gitignore style that a scope holds."""

import re
from collections.abc import Iterator

from bot.errors import Refused

_MOST_CHOICES = 200
_TOKEN = re.compile(r"\\.|\[[^\[\]\n/]*\]|.", re.S)
_ESCAPE = re.compile(r"\\[\[\]*?\\,{}#! ]|(\\)")
# With no slash in sight, `src\*.py` is a Windows path, and not a file with a star in its name.
_ESCAPE_IN_A_NAME = re.compile(r"\\\[[^\\]*\\\]|\\\{[^\\]*\\\}|\\[, ]|^\\[#!]|(\\+)")
# A route's parameter, as in `app/[locale]/`, `[id].tsx` and `[[...slug]]`.
_BRACKETED_NAME = re.compile(r"(?<!\\)\[\[?(?:\.\.\.)?[\w=-]+\]\]?(?![\w*?\[])")


def split_globs(text: str) -> tuple[str, ...]:
    """Splits at commas and line breaks, but not inside braces or brackets, nor at an escaped comma."""
    pieces = ("".join(piece).strip() for line in text.splitlines() for piece in _split(_TOKEN.findall(line)))
    return tuple(filter(None, pieces))


def plain_globs(text: str) -> list[str]:
    """Each glob of a list, with forward slashes and its braces expanded."""
    globs = []
    for written in split_globs(text):
        escapes = _ESCAPE if "/" in written else _ESCAPE_IN_A_NAME
        slashed = escapes.sub(lambda found: "/" if found[1] else found[0], written)
        globs += [glob.removeprefix("./") for glob in _expanded(slashed)]
    return list(filter(None, globs))


def escape_glob(path: str) -> str:
    return re.sub(r"([\[\]*?\\,{}]|^[#!])", r"\\\1", path)


def readings(glob: str) -> list[str]:
    """Brackets may hold a choice of characters or a folder's real name, so such a glob matches both ways."""
    names = _BRACKETED_NAME.findall(glob)
    literal = _BRACKETED_NAME.sub(lambda found: escape_glob(found[0]), glob)
    backwards = any(low > high for name in names for low, high in re.findall(r"(\w)-(?=(\w))", name))
    only_a_name = backwards or any(name[1] in "[." for name in names)
    return [literal] if only_a_name or not names else [glob, literal]


def example_of(part: str, filler: str) -> str:
    """A name that one part of a glob matches, with `filler` for each star."""

    def fill(token: str) -> str:
        return {"*": filler, "?": "x"}.get(token) or (token[1] if len(token) > 1 else token)

    return "".join(map(fill, _TOKEN.findall(re.sub(r"(?<!\\)\*+", "*", readings(part)[-1]))))


def within(folder: str, globs: tuple[str, ...]) -> tuple[str, ...]:
    """Globs that were written in `folder` (empty, or ending in a slash), as seen from the top."""
    if not folder:
        return globs
    prefix = escape_glob(folder)

    def moved(glob: str) -> str:
        if glob.startswith("!"):
            return f"!{moved(glob[1:])}"
        if glob.startswith(prefix):
            return glob
        return prefix + (glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}")

    return tuple(map(moved, globs)) or (f"{prefix}**",)


def _split(tokens: list[str]) -> Iterator[list[str]]:
    depth = start = 0
    for index, token in enumerate(tokens):
        depth = max(0, depth + (token == "{") - (token == "}"))
        if token == "," and not depth:
            yield tokens[start:index]
            start = index + 1
    yield tokens[start:]


def _expanded(glob: str) -> list[str]:
    done: list[str] = []
    waiting = [glob]
    while waiting:
        current = waiting.pop()
        if choices := _first_choice(_TOKEN.findall(current)):
            waiting += reversed(choices)
        else:
            done.append(current)
        if len(done) + len(waiting) > _MOST_CHOICES:
            raise Refused(f"Those braces make over {_MOST_CHOICES} paths. Use a wider glob, such as src/**.")
    return done


def _first_choice(tokens: list[str]) -> list[str]:
    """Braces with no comma are part of a name, as in a template's `{{project}}` folder."""
    opened: list[int] = []
    for index, token in enumerate(tokens):
        if token == "{":
            opened.append(index)
        elif token == "}" and opened and "," in tokens[(start := opened.pop()) : index]:
            before, after = "".join(tokens[:start]), "".join(tokens[index + 1 :])
            return [before + "".join(each).strip() + after for each in _split(tokens[start + 1 : index])]
    if opened and "," in tokens[opened[0] :]:
        raise Refused("A brace in those paths is never closed. Write them like src/**/*.{ts,tsx}.")
    return []
