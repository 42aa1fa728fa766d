"""One guideline file of any format: its statements, and the other files that it points to."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from urllib.parse import unquote

from bot.memory.guidelines.coderabbit import is_coderabbit, read_coderabbit
from bot.memory.guidelines.markdown import read_statements
from bot.memory.guidelines.outline import Guideline
from bot.memory.guidelines.rst import looks_like_rst, rst_to_markdown

PROSE_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt")
_FILE = r"[^\s`<>()\[\]\"']+\.(?:mdc?|mdx|markdown|rst|txt)"
_HIDDEN = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?-->", re.M | re.S)
_IMPORT = re.compile(
    r"`[^`\n]*`|(?:(?<![^\s(*])@|^\.\. include:: +)"
    r"((?:\\ |[^\s`<>()\[\]])+?\.(?:mdc?|mdx|markdown|rst|txt))(?![\w/-])"
    r"|^@([\w./-]*\.\w+rules)$",
    re.M | re.I,
)
_LINK = re.compile(
    rf"\[([^\[\]]*)\](?:\(<?|: *)(?:mdc:)?({_FILE})|`([^`<]*)<({_FILE})>`_|`({_FILE})`"
    r"|:doc:`(?:([^`<]*)<)?([\w./-]+)>?`",
    re.I,
)
_GUIDE = re.compile(
    r"(?i)guideline|convention|(?<![a-z])(?:style|standards?|rules)(?![a-z])|styleguide|best.practices"
    r"|checklist|(?:coding|code|review|testing|topic|develop\w+|contribut\w+).guide"
)
_PRESENTS = re.compile(
    r"(?i)\b(?:follow|adhere to|comply with|conform to|obey|guidelines|conventions|standards|rules|style)\b"
)
_NEVER_A_GUIDE = re.compile(r"(?i)conduct|change(?:log|s\.)|licen[sc]e|template|/skill\.md$|requirements")


def statements_of(text: str, name: str) -> list[Guideline]:
    """Every statement in the file, with the reason on each that is no rule."""
    text = re.sub(r"\r\n?", "\n", text)
    if is_coderabbit(name):
        return read_coderabbit(text, name)
    suffix = PurePosixPath(name).suffix.lower()
    is_rst = suffix == ".rst" or (suffix in ("", ".txt") and looks_like_rst(text))
    return read_statements(rst_to_markdown(text) if is_rst else text)


def imports_in(text: str) -> list[str]:
    """What `@file` and `.. include::` pull in. `@package.json` holds no rules, and is passed over."""
    found = (first or second for first, second in _IMPORT.findall(_HIDDEN.sub("", text.replace("\r", ""))))
    return list(dict.fromkeys(name.replace("\\ ", " ") for name in found if name))


def guides_linked_in(text: str) -> Iterator[str]:
    """Links that the link's name, its sentence or its heading presents as more guidelines."""
    heading = ""
    for line in _HIDDEN.sub("", text).split("\n"):
        if line.startswith("#"):
            heading = line if line.startswith("##") else ""
        for link in _LINK.finditer(line):
            target = unquote(link[2] or link[4] or link[5] or f"{link[7]}.rst")
            title = link[1] or link[3] or link[6] or ""
            sentence = line[: link.start()].rpartition(". ")[2] + line[link.end() :].partition(". ")[0]
            heads_a_bullet = re.fullmatch(r"\s*(?:[-*+]|\d+\.)\W*", line[: link.start()])
            named = _GUIDE.search(f"{title} {target}") or (heads_a_bullet and _GUIDE.search(heading))
            presented = len(sentence) < 200 and _PRESENTS.search(sentence)
            if (named or presented) and not _NEVER_A_GUIDE.search(target):
                yield target


def resolve(referrer: str, target: str) -> str | None:
    """The target's path from the top, or None if it lies outside."""
    if re.match(r"~|[A-Za-z][\w+.-]*:", target):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(referrer), target).lstrip("/"))
    return None if path.split("/")[0] == ".." else path
