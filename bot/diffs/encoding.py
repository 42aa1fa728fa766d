"""Bytes to text, for whatever a shell or an editor saved."""

import codecs

from bot.errors import Refused

_BINARY_STARTS = (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"PK\x03\x04", b"\x1f\x8b")


def decode(data: bytes) -> str:
    if wide := _wide_encoding(data):
        return data.decode(wide, errors="replace")
    # `git diff --text` may hold any byte, but a real binary has no hunk header.
    if data.startswith(_BINARY_STARTS) or (b"\0" in data and b"@@ -" not in data):
        raise Refused("This is a binary file, not a diff. Send the output of `git diff` as text.")
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Git copies each file's bytes as they are, so one diff can mix encodings.
        return "\n".join(map(_decode_line, data.split(b"\n")))


def _wide_encoding(data: bytes) -> str | None:
    # UTF-32 comes first because its little-endian mark starts with that of UTF-16.
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    even, odd = data[:2000:2].count(0), data[1:2000:2].count(0)
    pairs = min(len(data), 2000) // 2
    if max(even, odd) > pairs * 0.6 and min(even, odd) <= pairs * 0.02:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _decode_line(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("cp1252", errors="replace")
