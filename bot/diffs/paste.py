"""Undo what terminals, editors and chat do to the characters of a paste."""

import re

from bot.diffs.slack_text import unwrap_if_escaped
from bot.text import without_colour

# Pagers and chat show the escape character in their own way, or drop it.
_SHOWN_ESCAPE = re.compile(r"^[ >`]*+(\^\[|ESC|␛|\ufffd|\\e|\\033|\\x1b|)\[[0-9;]{1,12}m@@+ -\d", re.M)
_INVISIBLE = re.compile(r"(?:^([ >]*+)|(```))(?:[\ufeff\u200b\u2060]|ï»¿)++", re.M)
_HARD_SPACE = re.compile(r"^[-+> \t]*+\xa0|@@\xa0|diff\xa0", re.M)
_LONG_DASH = re.compile(r"^(?:diff [—–]git |[—–]-? (?=.*\n\+\+\+ ))", re.M)
_LEADING_MENTIONS = re.compile(r"(?:\A\s*+|^(`*+))(?:<@[A-Z0-9]++>[,:]? ?)++", re.M)
_WORDS_THEN_HEADER = re.compile(
    r"(\n[^\W\d][^\n]{0,300}?[ :])(?=diff --git [^\n]*+\n[ \t>]*+(?:index|new|old|deleted|similarity|---) "
    r"|--- [^\n]*+\n[ \t>]*+\+\+\+ |@@ -[\d,]++ \+[\d,]++ @@[^\n]*+\n[-+ ])"
)
_CURLY_STRING = re.compile(r"[=(,\[] ?[“‘]")
_STRAIGHT = str.maketrans("“”‘’", "\"\"''")


def split_lines(text: str) -> list[str]:
    """Only a line feed ends a line: form feeds, U+2028 and a lone carriage return are content."""
    lines = text.removesuffix("\n").split("\n")
    return [line.rstrip("\r") for line in lines] if "\r" in text else lines


def repair(text: str) -> list[str]:
    if "\r" in text and ("\n" not in text.strip() or ("\r@@ -" in text and "\n@@ -" not in text)):
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = unwrap_if_escaped(_uncoloured(text))
    if any(mark in text for mark in ("\ufeff", "\u200b", "\u2060", "ï»¿")):
        text = _INVISIBLE.sub(r"\1\2", text)
    if "\xa0" in text and _HARD_SPACE.search(text):
        text = text.replace("\xa0", " ")
    if "—" in text or "–" in text:
        text = _LONG_DASH.sub(lambda dash: "diff --git " if dash[0][0] == "d" else "--- ", text)
    if '"' not in text and "'" not in text and _CURLY_STRING.search(text):
        text = text.translate(_STRAIGHT)
    if "<@" in text:
        text = _LEADING_MENTIONS.sub(r"\1", text)
    # A search that starts at a line feed is several times faster than one that starts at ^.
    return _single_spaced(split_lines(_WORDS_THEN_HEADER.sub("\\1\n", "\n" + text)[1:]))


def _uncoloured(text: str) -> str:
    if "\x1b" in text:
        return without_colour(text)
    if "m@@" in text and (shown := _SHOWN_ESCAPE.search(text)):
        # With no escape character left, only git's own codes are safe to take: `row[month]` is code.
        code = r"\[[0-9;]*+m" if shown[1] else r"\[(?:[0-9;]++m|m(?=\[[0-9]|[ \t\r`]|$))"
        text = re.sub(re.escape(shown[1]) + code, "", text, flags=re.M)
        return text if shown[1] else re.sub(r"(@@ )\[m", r"\1", text)
    return text


def _single_spaced(lines: list[str]) -> list[str]:
    """Converting line ends twice leaves an empty line after every line."""
    first = next((index for index, line in enumerate(lines) if line.startswith("@@ -")), None)
    if first is not None and len(lines) - first > 3 and not any(lines[first + 1 :: 2]):
        return [line for line in lines[:first] if line] + lines[first::2]
    return lines
