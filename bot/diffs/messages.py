"""The commit message in the text that `git format-patch`, `git log` or `git show` puts above a diff."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from itertools import dropwhile, takewhile

_INDENT = "    "
_ONELINE = re.compile(r"[0-9a-f]{7,64} (?:\((?:HEAD|tag: |origin/)[^()]*+\) )?(.*)")
_SUBJECT = re.compile(r"^Subject: (.*+(?:\n[ \t].*+)*+)(?:\n[\w-]++: .*+(?:\n[ \t].*+)*+)*+", re.M)
_PATCH_TAG = re.compile(r"\A\[[^\]]{0,80}?(?:PATCH|RFC)[^\]]{0,80}\] *")
_AUTHOR = re.compile(r"\A\s*+From: .*+")
_END_OF_BODY = re.compile(r"^(?:---|-- ?)$", re.M)
_MAX_SUBJECT = 2000


def commit_message(lines: list[str]) -> str:
    """Empty where the lines hold none."""
    if oneline := _ONELINE.fullmatch(lines[0]):
        return oneline[1]
    if lines[0].startswith("commit "):
        rest = dropwhile(lambda line: not line.startswith(_INDENT), lines)
        indented = takewhile(lambda line: line.startswith(_INDENT) or not line.strip(), rest)
        return "\n".join(line.removeprefix(_INDENT) for line in indented).strip()
    mail = "\n".join(lines)
    if not (headers := _SUBJECT.search(mail)):
        return ""
    body = _AUTHOR.sub("", _END_OF_BODY.split(mail[headers.end() :], maxsplit=1)[0])
    return f"{_subject(headers[1])}\n\n{body.strip()}".strip()


def _subject(folded: str) -> str:
    subject = " ".join(folded.split())
    if len(subject) <= _MAX_SUBJECT:
        with suppress(HeaderParseError, LookupError, ValueError):
            subject = str(make_header(decode_header(subject))).encode().decode()
    return _PATCH_TAG.sub("", subject)
