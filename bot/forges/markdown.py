"""Untrusted text in a GitHub comment."""

import re

# GitHub finds mentions, references and addresses after it has rendered the Markdown, so a backslash
# does not stop them. An invisible word joiner does.
_JOINER = "\u2060"
_LINKED = re.compile(r"@|#(?=\d)|\bGH-(?=\d)|:(?=//)|\bwww(?=\.)", re.IGNORECASE)
_PLAIN_CODE = re.compile(r"(?<!`)(`[^`\n<@#]{1,300}`)(?!`)")
_MARKUP = re.compile(r"[\\`*_\[\]#|~$]|!(?=\[)")
_LINE_START = re.compile(r"^(\d*+)([-+=]|(?<=\d)[.)])", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


def github_text(text: str) -> str:
    """Markdown that shows this text and does nothing else. Simple `code` spans are kept."""
    parts = _PLAIN_CODE.split(_CONTROL.sub("", text))
    parts[::2] = map(_escaped, parts[::2])
    parts[1::2] = (code if "](" not in code and "://" not in code else _escaped(code) for code in parts[1::2])
    indented = _INDENT.sub(lambda indent: "\xa0" * len(indent[0].expandtabs(4)), "".join(parts))
    return _LINE_START.sub(r"\1\\\2", indented)


def _escaped(text: str) -> str:
    text = _MARKUP.sub(r"\\\g<0>", _LINKED.sub(rf"\g<0>{_JOINER}", text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
