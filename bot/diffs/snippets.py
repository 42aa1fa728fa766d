"""Code with no diff header: bare +/- lines, or a plain snippet. Neither has a path or line numbers."""

import re
import textwrap
from contextlib import suppress

from bot.diffs.draft import DraftFile
from bot.diffs.fences import TextBlock, margin_width
from bot.diffs.guess import guess_language, is_code
from bot.diffs.hunks import is_bullet, recounted
from bot.diffs.languages import canonical_language, is_source
from bot.errors import Refused

_SAMPLE = 400
_PROSE = re.compile(r"(?:[A-Za-z][\w'’]*+[,.!?:]*+(?: ++|$))(?:[^\s=;{}]++ *+)*+")
# One line with no fence needs a call or an assignment near its start: "done" is also a word.
_ONE_LINER = re.compile(r"(?:(?:return|const|let|var|await|if|def) )?[\w.$\[\]\"']++(?:\(| ?:?=)")
_CODE_WORD = re.compile(r"^(?:from|import|var|type|class|return|raise|throw|del|assert|eval|exec) |\w[(\[]")
_COMMENT = ("#", "//", "*", "--", "/*")


def read_snippet(block: TextBlock, language: str | None) -> DraftFile | None:
    """None when the block is prose. `language` is what a file name suggested."""
    with suppress(Refused):
        language = canonical_language(block.info) if block.info else language
    if language in ("text", "diff") or (language == "markdown" and not block.fenced):
        language = None
    if marked := marked_lines(block.lines):
        return DraftFile(hunks=[recounted(marked)], language_hint=language)
    lines = block.lines if block.fenced or language else _without_prose(block.lines)
    named = language is not None and (block.fenced or is_source(language))
    if not any(line.strip() for line in lines) or not (named or _is_mostly_code(lines, block.fenced)):
        return None
    code = textwrap.dedent("\n".join(lines)).strip("\n").split("\n")
    return DraftFile(hunks=[recounted(["+" + line for line in code])], language_hint=language)


def marked_lines(lines: list[str], *, amid_prose: bool = False) -> list[str] | None:
    """The lines of a hunk that lost its header, or None if they are not that."""
    lines = _without_margin(_without_prose(lines))
    changed = [line for line in lines if line[:1] in ("+", "-") and line[1:].strip("+- ")]
    if not any(not is_bullet(line) and _is_change(line) for line in changed[:_SAMPLE]):
        return None
    # Chat trims the first line, so that one may have lost its space.
    unmarked = sum(line[:1] not in ("+", "-", " ", "", "\\") for line in lines[1:])
    adds = any(line[0] == "+" for line in changed)
    if unmarked and not amid_prose and (not adds or unmarked > 3 * len(changed)):
        return None
    return [line if line[:1] in ("+", "-", " ") else " " + line for line in lines if line[:2] != "\\ "]


def _is_change(line: str) -> bool:
    if line[0] == "-" and line[1:2] in ("-", " ") and line[2:3] != " ":
        return False  # An SQL comment or a YAML item.
    return is_code(line[1:]) or line[1:3] == "  " or (line[0] == "+" and line[1].isalpha())


def _without_margin(lines: list[str]) -> list[str]:
    rest = [line for line in lines[1:] if line.strip(" \t>")] or lines
    width = min(map(margin_width, rest), default=0)
    return [line[width:] if not line[:width].strip(" \t>") else line for line in lines]


def _without_prose(lines: list[str]) -> list[str]:
    """Without the words that introduce and follow an unfenced paste."""
    start, end = 0, len(lines)
    while start < end and _is_prose(lines[start]):
        start += 1
    while end > start and _is_prose(lines[end - 1]):
        end -= 1
    return lines[start:end]


def _is_prose(line: str) -> bool:
    if not line.strip() or is_bullet(line):
        return True
    # In doubt a line stays: a stray sentence costs less than code that nobody read.
    doubtful = _CODE_WORD.search(line) and not line.rstrip().endswith(("?", ":", ".", "!"))
    return bool(_PROSE.fullmatch(line)) and not is_code(line) and not doubtful


def _is_mostly_code(lines: list[str], fenced: bool) -> bool:
    sample = [line for line in lines[:_SAMPLE] if line.strip() and not line.lstrip().startswith(_COMMENT)]
    code = sum(map(is_code, sample))
    if fenced:
        return code * 5 >= len(sample) > 0 or guess_language(sample) is not None
    if len(sample) == 1 and not _ONE_LINER.match(sample[0].strip()):
        return False
    indented = sum(line[0] in " \t" and not is_code(line) for line in sample)
    return code > 0 and code * 2 >= len(sample) - indented and code * 6 >= len(sample)
