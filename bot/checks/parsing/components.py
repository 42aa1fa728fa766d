"""The script of a Vue or Svelte component, with the markup around it blanked so that line numbers hold."""

import re

_ATTRIBUTES = r"""(?:"[^"]*+"|'[^']*+'|[^>"'])*+"""
_PARTS = re.compile(rf"<!--.*?(?:-->|\Z)|<script(?![\w-])({_ATTRIBUTES})>(.*?)(?:</script\s*>|\Z)", re.S)
_DATA = re.compile(r"""type=["'][^"']*json""")
_TAG = re.compile(r"<(/?)script(?![\w-])")
_MARKUP = re.compile(r"(?m)^\s*(?:</?[A-Za-z][\w.:-]*(?:\s|/?>\s*(?:[^\s(]|$)|$)|\{[#:/]\w)")


def script_of(text: str, *, from_the_top: bool = True) -> str:
    """A hunk from further down may begin inside the script, which its first tag or its lack of tags shows."""
    first = _TAG.search(text)
    if not from_the_top and (first[1] if first else not _MARKUP.search(text)):
        text = f"<script>{text}"
    kept, end = [], 0
    for part in _PARTS.finditer(text):
        if part[2] and not _DATA.search(part[1]):
            kept += ["\n" * text.count("\n", end, part.start(2)), part[2]]
            end = part.end(2)
    return "".join(kept) + "\n" * text.count("\n", end)
