"""Untrusted text in a comment, on every forge alike."""

import re

from bot.redact import redact
from bot.text import without_controls

_MAX_BODY = 65_000
# Forges find mentions, references and addresses after they have rendered the Markdown, so a backslash
# does not stop them. An invisible word joiner does.
_JOINER = "\u2060"
_LINKED = re.compile(
    r"""@|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)|\b(?:mailto|xmpp):"""
    r"""|[!&$](?=\d)|[~%](?=[\w"])|[\[*](?=\w+:\S)|\{(?=[-+])""",
    re.IGNORECASE,
)
_PLAIN_CODE = re.compile(r"(?<!`)(`[^`\n<@#]{1,300}`)(?!`)")
_MARKUP = re.compile(r"[\\`*_\[\]#|~$]|!(?=\[)")
_LINE_START = re.compile(r"^(\d*+)([-+=/:]|(?<=\d)[.)])", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_MARKER = re.compile(r"(<!-- precedent:[\w:.=@-]{1,200} -->)", re.ASCII)
_QUICK_ACTION = re.compile(r"^(?=/[A-Za-z])", re.MULTILINE)
_NEWLINE = re.compile(r"\r\n?")


def marker(name: str) -> str:
    """Unseen text by which to find a comment again. It survives redaction and cutting."""
    if not _MARKER.fullmatch(text := f"<!-- precedent:{name} -->"):
        raise ValueError(f"A marker's name takes letters, digits and _:.=@- only: {name!r}")
    return text


def has_marker(body: str) -> bool:
    return bool(_MARKER.search(body))


def escape(text: str) -> str:
    """Markdown that shows this text and does nothing else. Simple `code` spans are kept."""
    parts = _PLAIN_CODE.split(without_controls(text))
    parts[::2] = map(_escaped, parts[::2])
    parts[1::2] = (code if "](" not in code and "://" not in code else _escaped(code) for code in parts[1::2])
    indented = _INDENT.sub(lambda indent: "\xa0" * len(indent[0].expandtabs(4)), "".join(parts))
    return _LINE_START.sub(r"\1\\\2", indented)


def code_block(code: str, info: str = "") -> str:
    """A fence that its code cannot close."""
    code = _NEWLINE.sub("\n", code)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    lines = [fence + info, *(code.removesuffix("\n").split("\n") if code else ()), fence]
    # GitLab can lose track of a fence and run such a line. Markdown takes a fence's indent off its code.
    indent = " " if _QUICK_ACTION.search(code) else ""
    return "\n".join(indent + line for line in lines)


def postable(body: str) -> str:
    """Within the size limit with its markers, and with no line that GitLab would run as a command."""
    body = _QUICK_ACTION.sub(_JOINER, _NEWLINE.sub("\n", body)).rstrip()
    if len(body) <= _MAX_BODY:
        return body
    ending = "\n".join(["\n\n(Cut at the size limit.)\n", *_MARKER.findall(body)[:200]])
    return _MARKER.sub("", body)[: _MAX_BODY - len(ending)] + ending


def redacted(body: str) -> str:
    """A marker's random name must not be taken for a credential."""
    parts = _MARKER.split(body)
    parts[::2] = map(redact, parts[::2])
    return "".join(parts)


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _LINKED.sub(rf"\g<0>{_JOINER}", text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
