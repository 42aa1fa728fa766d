"""Builds the files that the checks read."""

from bot.diffs.types import FileDiff, Hunk, Line


def changed(language, *hunks, path=None, first=40, **fields):
    """A file from hunks written as in a diff: each line starts with `+`, `-` or a space."""
    return FileDiff(path, language, tuple(_hunk(text, first) for text in hunks), **fields)


def added(language, code, **options):
    return changed(language, marked("+", code), **options)


def marked(mark, code, indent=""):
    return "".join(f"{mark}{indent}{line}\n" for line in code.rstrip("\n").split("\n"))


def _hunk(text, number):
    lines = []
    for raw in text.strip("\n").split("\n"):
        mark = raw[:1] or " "
        numbered = mark != "-" and number is not None
        lines.append(Line(mark, raw[1:], number if numbered else None))
        if numbered:
            number += 1
    return Hunk(tuple(lines))
