"""Values that only their name gives away, in the ways that code, configuration and people pair the two."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from bot.diffs.secrets import syntax
from bot.diffs.secrets.blocks import nested_lines
from bot.diffs.secrets.markers import PRECAUTION, Redaction
from bot.diffs.secrets.names import NAME_WORDS, SecretName, Strength, secret_name
from bot.diffs.secrets.source import FileTraits, SourceText
from bot.diffs.secrets.values import is_words, marker_for

_NAME_PART = re.compile(r"(?:\w|[.-](?=\w))*+", re.ASCII)
_LONGEST_NAME = 100
_MOST_LINES = 200


@dataclass(frozen=True, slots=True)
class _Mention:
    """One place where a secret is named."""

    source: SourceText
    start: int
    end: int
    name: SecretName
    file: FileTraits
    before: str

    @property
    def spelling(self) -> str:
        return self.source.text[self.start : self.end]

    def followed_by(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self.source.text, self.end)

    def judge(
        self, spans: Iterable[tuple[int, int]], at_most: Strength = Strength.CERTAIN, *, label: bool = False
    ) -> list[Redaction]:
        name = self.name._replace(strength=min(self.name.strength, at_most))
        return [
            Redaction(start, end, marker)
            for start, end in spans
            if (marker := marker_for(self.source.text[start:end], name, self.file, may_be_label=label))
        ]

    def judge_unless_words(self, found: re.Match[str]) -> list[Redaction]:
        """For syntax in which words are usually something else, such as a look-up's key."""
        value = self.source.text[slice(*_span(found))]
        return [] if is_words(value) else self.judge([_span(found)], Strength.LIKELY)


def assigned_values(source: SourceText) -> Iterator[Redaction]:
    done = 0
    for mention in _mentions(source):
        for form in _FORMS if mention.start >= done else ():
            if found := form(mention):
                done = max(redaction.end for redaction in found)
                yield from found
                break


def _mentions(source: SourceText) -> Iterator[_Mention]:
    text, end = source.text, 0
    for position in source.positions(NAME_WORDS):
        if position < end:
            continue
        head = _NAME_PART.match(text[max(0, position - _LONGEST_NAME) : position][::-1])
        tail = _NAME_PART.match(text, position)
        start, end = position - (head.end() if head else 0), tail.end() if tail else position
        name = secret_name(text[start:end]) if end - start < _LONGEST_NAME else None
        if name and not text.endswith("[REDACTED:", 0, start):
            yield _Mention(source, start, end, name, source.file_at(start), source.line_before(start))


def _span(found: re.Match[str]) -> tuple[int, int]:
    return found.span("value" if found["value"] is not None else "bare")


def _with_continuations(found: re.Match[str], *more: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """A value, the lines that it runs on to, and the line that replaces it in a diff."""
    text = found.string
    current: re.Match[str] | None = found
    for _ in range(_MOST_LINES):
        if not current:
            return
        yield _span(current)
        end = current.end()
        current = next((part for pattern in more if (part := pattern.match(text, end))), None)


def _literal(mention: _Mention) -> list[Redaction]:
    """`name = "value"`, on one line or wrapped."""
    if found := mention.followed_by(syntax.LONG_STRING):
        return mention.judge(_with_continuations(found, syntax.MORE_LINES))
    found = mention.followed_by(syntax.ASSIGNED)
    if not found or _closes_a_string(mention, found):
        return []
    colon, wrapped = found["operator"].strip() in (":", "=>"), "\n" in found[0]
    if colon and wrapped and mention.source.text.startswith((":", "\n"), found.end()) and _opens_a_block(mention, found):
        return []
    if colon and mention.before.rstrip("\"' ").endswith("?"):
        return mention.judge_unless_words(found)
    spans = _with_continuations(found, syntax.MORE_QUOTED, *[syntax.OTHER_SIDE] * wrapped)
    return mention.judge(spans, label=colon)


def _opens_a_block(mention: _Mention, found: re.Match[str]) -> bool:
    """The string is a nested key, or the docstring under `if token:`."""
    return mention.source.text.startswith(":", found.end()) or len(found["quote"]) == 3


def _closes_a_string(mention: _Mention, found: re.Match[str]) -> bool:
    """In `"token=" + value + "&"` the quote after the name ends a string."""
    quote = found["quote"]
    return mention.before.count(quote) % 2 == 1 and not found[0].startswith(quote)


def _expression(mention: _Mention) -> list[Redaction]:
    """A literal in a setter, a conversion, a comparison or the default of a look-up."""
    if found := mention.followed_by(syntax.CALLED):
        verb = secret_name(mention.spelling.rpartition(".")[2])
        if verb and (verb.words[0] in ("set", "with") or len(verb.words) == 1):
            return mention.judge([_span(found)])
        return mention.judge_unless_words(found) if verb else []
    if found := mention.followed_by(syntax.SECOND_ARGUMENT):
        stores = syntax.STORES.search(mention.before[-40:])
        return mention.judge([_span(found)], label=True) if stores else mention.judge_unless_words(found)
    if found := mention.followed_by(syntax.FALLBACK):
        return mention.judge([_span(found)], label=True)
    if mention.before.endswith("${") and (found := mention.followed_by(syntax.SHELL_DEFAULT)):
        return mention.judge([_span(found)])
    found = mention.followed_by(syntax.CONVERTED) or mention.followed_by(syntax.COMPARED)
    return mention.judge_unless_words(found) if found else []


def _markup(mention: _Mention) -> list[Redaction]:
    """An XML element, or a record with a name and a value in either order."""
    tail = mention.before[-50:]
    named = syntax.NAMED_BY.search(tail)
    if (named or tail.endswith(("<", "&lt;", "key>", "key&gt;"))) and (found := mention.followed_by(syntax.ELEMENT)):
        return mention.judge([_span(found)], label=bool(named))
    if not named:
        return []
    found = syntax.VALUE_BEFORE.search(mention.source.text, max(0, mention.start - 400), mention.start)
    if found:
        return mention.judge([_span(found)])
    if found := mention.followed_by(syntax.VALUE_AFTER):
        if found["bare"] and mention.file.syntax == "code":
            return []
        return mention.judge(_with_continuations(found, *[syntax.OTHER_SIDE] * ("\n" in found[0])))
    found = mention.followed_by(syntax.VALUE_BLOCK)
    return mention.judge(nested_lines(mention.source, found.start("key"))) if found else []


def _block(mention: _Mention) -> list[Redaction]:
    """A YAML block scalar, or plain values on the lines below their key."""
    found = mention.followed_by(syntax.BLOCK)
    if not found or not syntax.INDENT_ONLY.fullmatch(mention.before.rstrip("\"'")):
        return []
    lines = nested_lines(mention.source, mention.start)
    if found["style"]:
        return mention.judge(islice(lines, _MOST_LINES), label=True)
    if mention.file.syntax != "config":
        return []
    items = (syntax.ITEM.fullmatch(mention.source.text, *line) for line in islice(lines, _MOST_LINES))
    values = [item for item in takewhile(bool, items) if item]
    if values and not values[0]["dash"]:
        return mention.judge((item.span("value") for item in values), label=True)
    return [redaction for item in values for redaction in mention.judge_unless_words(item)]


def _unquoted(mention: _Mention) -> list[Redaction]:
    """`name=value`, which is a literal in configuration and inside a string, but a variable in code."""
    before, kind = mention.before, mention.file.syntax
    starts_line = bool(syntax.INDENT_ONLY.fullmatch(before.removesuffix("export ")))
    if kind == "config" and starts_line and (found := mention.followed_by(syntax.SETTING)):
        # After `NAME=value` a shell reads a command; YAML and INI read to the end of the line.
        start, end = _span(found)
        first = re.split(r"\s|;$|,$", found["value"])[0]
        if found["operator"] == "=" or " " not in found["value"]:
            end = start + len(first)
        return [] if syntax.CALL.match(first) else mention.judge([(start, end)], label=":" in found["operator"])
    found = mention.followed_by(syntax.ASSIGNED_BARE)
    if not found or syntax.REFERENCE.fullmatch(found["value"]) or before.endswith("${"):
        return []
    quoted = any(before.count(quote) % 2 for quote in "\"'`") and found[0][0] not in "\"'`"
    tight = found["operator"] == "="
    # A connection string or a query string, which may be in a string that began on an earlier line.
    listed = tight and bool(syntax.LISTED.search(before[-80:]))
    if kind == "code" and not (quoted or listed or syntax.COMMENT.search(before)):
        return []
    rest = mention.source.text[found.end() : found.end() + 2]
    shouted = tight and mention.spelling.isupper()
    if listed or (tight and (kind == "config" or before.endswith("-") or (quoted and kind == "code"))):
        return mention.judge([_span(found)])
    if rest[:1] in (",", ")", ";") and found["value"].isidentifier() and len(found["value"]) < 20 and not shouted:
        return []
    if shouted and not found["value"].isupper():
        return mention.judge([_span(found)])
    if not is_words(found["value"].rstrip(".")):
        return mention.judge([_span(found)])
    ends_line = rest[:1] in ("", "\n", "\r") or rest == " #"
    if starts_line and ends_line and found["operator"] in (": ", "=") and syntax.PLAIN.fullmatch(found["value"]):
        # Among other lines this is configuration; alone it may as well be a remark.
        alone = "\n" not in mention.source.text[max(0, mention.start - 80) : found.end() + 2]
        hidden = mention.judge([_span(found)]) if mention.name.strength == Strength.CERTAIN else []
        return [item._replace(marker=PRECAUTION) if alone else item for item in hidden]
    return []


def _spaced(mention: _Mention) -> list[Redaction]:
    """A flag or a directive with its argument, or a sentence."""
    if found := mention.followed_by(syntax.SPACED):
        directive = syntax.DIRECTIVE.search(mention.before[-20:]) and not syntax.INDENT_ONLY.fullmatch(mention.before)
        directive = directive or mention.before.endswith("--")
        statement = syntax.INDENT_ONLY.fullmatch(mention.before) and found[0][0] in " \t"
        ends_line = mention.source.text[found.end() : found.end() + 1] in ("", "\n", "\r", ";")
        if found["value"] is not None and not _closes_a_string(mention, found):
            if directive or (statement and ends_line) or (mention.spelling == "PASSWORD" and found[0][0] == " "):
                return mention.judge([_span(found)])
        elif found["bare"] and found[0][0] in " \t":
            # In prose the next word is no argument: "never pass --password directly".
            if mention.file.syntax == "config" and (directive or (statement and ends_line)):
                return [] if found["bare"].isupper() and is_words(found["bare"]) else mention.judge([_span(found)])
            if directive and not is_words(found["bare"].rstrip(".,:")):
                return mention.judge([_span(found)])
    return _sentence(mention)


def _sentence(mention: _Mention) -> list[Redaction]:
    found = mention.followed_by(syntax.SPOKEN)
    if not found or (mention.file.syntax == "code" and not syntax.COMMENT.search(mention.before)):
        return []
    value = found["value"].rstrip(".:?*")
    if is_words(value) or syntax.REFERENCE.fullmatch(value) or not any(map(str.isdigit, value)):
        return []
    strength = Strength.LIKELY if found["link"] and mention.name.kind == "password" else Strength.POSSIBLE
    if mention.name.kind == "password" and not value.islower() and not value.isupper():
        strength = Strength.LIKELY
    return mention.judge([(found.start("value"), found.start("value") + len(value))], strength)


_FORMS = (_literal, _expression, _markup, _block, _unquoted, _spaced)
