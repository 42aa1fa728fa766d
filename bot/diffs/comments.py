"""Telling a line's code from the comment after it, without parsing the file."""

import re

_HASH = (
    "python",
    "ruby",
    "shell",
    "yaml",
    "toml",
    "perl",
    "r",
    "elixir",
    "dockerfile",
    "makefile",
    "terraform",
)
_DASHES = ("sql", "lua", "haskell")
_STRING = r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)"""
_AFTER_CODE = {
    opener: re.compile(rf"{_STRING}|{comment}")
    for opener, comment in {"#": r"(?<=\s)#.*", "--": r"--.*", "/": r"(?<!:)//.*|/\*.*?\*/"}.items()
}


def without_comment(line: str, language: str | None) -> str:
    """A line that is all comment is left as it is."""
    opener = "#" if language in _HASH else "--" if language in _DASHES else "/"
    code = (
        _AFTER_CODE[opener].sub(lambda found: found[1] or "", line[:1000]) + line[1000:]
        if opener in line
        else line
    )
    return code if code.strip() else line
