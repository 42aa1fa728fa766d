"""Private keys span lines, and a hunk may show only the start, the middle or the end of one."""

import re

from bot.diffs.secrets.markers import PRIVATE_KEY, guess_marker, known_marker

_MARKER = known_marker(PRIVATE_KEY)

_ARMOUR = re.compile(r"-----(BEGIN|END) ([A-Z0-9 ]{1,40})-----")
_INLINE = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
    r"(?:(?:\\+[nr]| )*+(?:Proc-Type|DEK-Info|Version): [\w,.-]++){0,3}+"
    r"(?:\\+[nr]| )*+[A-Za-z0-9+/]{16}(?:[A-Za-z0-9+/= ]|\\+[nr/])*+"
    r"(?:-----END [A-Z0-9 ]{1,40}-----)?"
)
# Git repeats the line before a hunk as its heading, so a heading can be a line of the key.
_LEAD = r"(?:@@ [-+0-9, ]{1,50} @@|[-+]{1,2}(?=[ \t])|[-+])?+"
_ALONE = re.compile(
    _LEAD + r"""(?:[ \t#*>+]|//[ ])*+(?:b?["'`])?([A-Za-z0-9+/=]++)(?:\\[nr]|["'`,;+)\\ \t\r])*+"""
)
_AMID = re.compile(_LEAD + r".*?(?<![A-Za-z0-9/])([A-Za-z0-9+/]{40,}+=*)")
_PADDING = re.compile(r"""[-+ \t"'#*>]*+(?:(?:Proc-Type|DEK-Info|Version|Comment): .*|\\n["' +,]*)?\r?""")
_FULL_WIDTH = re.compile(r"\n[-+ \t\"']{0,40}+[A-Za-z0-9+/]{63}")
_HEX = re.compile(r"[0-9a-fA-F]+")
# PEM wraps at 64 and OpenSSH at 70; one less when a leading + was taken for a diff marker.
_WIDTHS = (63, 64, 69, 70)
_UNLABELLED_RUN = 3


def redact_private_keys(text: str) -> str:
    if "PRIVATE KEY" not in text and not _FULL_WIDTH.search(text):
        return text
    lines = _INLINE.sub(_MARKER, text).split("\n")
    index = 0
    while index < len(lines):
        start = index
        while index < len(lines) and _material(lines[index], after_material=index > start):
            index += 1
        if index > start:
            _redact_run(lines, start, index)
        else:
            index += 1
    return "\n".join(lines)


def _material(line: str, *, after_material: bool) -> re.Match[str] | None:
    if len(line) < 16 and not after_material:
        return None
    if (alone := _ALONE.fullmatch(line)) and (after_material or len(alone[1]) >= 16):
        return alone
    return _AMID.match(line) if 40 <= len(line) <= 300 else None


def _redact_run(lines: list[str], start: int, end: int) -> None:
    """Redact these lines of base64 if their neighbours, or failing that their shape, show a private key."""
    before = start - 1
    while before > max(0, start - 6) and _PADDING.fullmatch(lines[before]):
        before -= 1
    edges = {
        index: armour
        for index, word in ((before, "BEGIN"), (end, "END"))
        if 0 <= index < len(lines) and (armour := _ARMOUR.search(lines[index])) and armour[1] == word
    }
    bodies = [_material(line, after_material=True) for line in lines[start:end]]
    private = {index: armour for index, armour in edges.items() if "PRIVATE KEY" in armour[2]}
    continued = before >= 0 and _MARKER in lines[before] and _full_lines(bodies) > 0
    if not private and not continued and (edges or _full_lines(bodies) < _UNLABELLED_RUN):
        return
    for index, armour in private.items():
        lines[index] = lines[index].replace(armour[0], _MARKER)
    for index, body in enumerate(bodies, start):
        if body:
            # With no armour in sight this may as well be the middle of a certificate.
            marker = _MARKER if private or continued else guess_marker("secret", body[1])
            lines[index] = lines[index][: body.start(1)] + marker + lines[index][body.end(1) :]


def _full_lines(bodies: list[re.Match[str] | None]) -> int:
    return sum(
        1
        for body in bodies
        if body and body.re is _ALONE and len(body[1]) in _WIDTHS and not _HEX.fullmatch(body[1])
    )
