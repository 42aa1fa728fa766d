"""The paths that Cursor, Copilot and Claude rule files name above their text."""

import re

from bot.memory.globs import plain_globs

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=[\w-]+:|#)(.*?\n)---[ \t]*(?:\n|\Z)", re.S)
_GLOBS = re.compile(r"^(?:globs?|applyTo|paths|fileMatchPattern):(.*(?:\n[ \t-].*)*)", re.M)
# Brackets are part of a glob unless they enclose a list.
_GLOB = re.compile(
    r"""(?:\{[^\n"']*?\}+|(?<=[/-])(?:\[\[[\w.]+\]\]|\[[\w.=-]+\])|\[[^\[\]"',\s]*\](?=[^\s,])|[^\s,"'\[\]])+"""
)


def split_front_matter(text: str) -> tuple[str, tuple[str, ...]]:
    """Read by hand, because Cursor writes `globs: *.ts`, which is not valid YAML. Line numbers hold."""
    front = _FRONT_MATTER.match(text)
    if not front or not re.search(r"(?m)^[\w-]+:", front[1]):
        return text, ()
    listed = " ".join(re.sub(r"(?m)^[ \t]*- |\s#.*", " ", value) for value in _GLOBS.findall(front[1]))
    globs = [each for glob in _GLOB.findall(listed) if glob != "null" for each in plain_globs(glob)]
    return "\n" * front[0].count("\n") + text[front.end() :], unless_everywhere(globs)


def unless_everywhere(globs: list[str]) -> tuple[str, ...]:
    everywhere = any(glob in ("*", "**", "**/*") for glob in globs)
    return () if everywhere and not any(glob[0] == "!" for glob in globs) else tuple(dict.fromkeys(globs))
