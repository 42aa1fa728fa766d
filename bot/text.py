"""Bytes into text, and text made safe to show."""

import re

from bot.errors import Refused

# Escape-based encodings such as UTF-7 are left out, because plain ASCII can look like them.
_ENCODINGS = (
    "ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be "
    "cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 koi8-r cp932 euc_jis_2004 gb18030 big5hkscs cp949"
)
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOUR = re.compile(r"\x1b(?:\[[0-9;:?]*+[A-Za-z]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\(B|[=>])")


def decode(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS.split())
    return data.decode(found["encoding"] or "utf-8", errors="replace")


def read_text(data: bytes, name: str) -> str:
    """A file that people wrote, with no colour codes, control characters or carriage returns."""
    if "\0" in (text := decode(data)):
        raise Refused(f"{name} is not text. Save it as UTF-8 text.")
    return without_controls(re.sub(r"\r\n?", "\n", without_colour(text)))


def without_controls(text: str, replacement: str = "") -> str:
    """Without what could drive a terminal, reorder a line or fail to encode. Tabs and line feeds stay."""
    return _CONTROL.sub(replacement, text)


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text)
