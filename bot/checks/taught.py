"""The checks that a team teaches: a language, a pattern, and text that excuses a match."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from ast_grep_py import SgNode

from bot.checks.fragments import Fragment, fragments_of
from bot.checks.languages import LANGUAGES, grammar_for, known_language
from bot.checks.patterns import Compiled, compile_pattern, literal_part
from bot.checks.types import Check, Match
from bot.diffs.types import FileDiff, Hunk, Line
from bot.errors import Refused

_AWAITS = ("await", "await_expression")
# What can stand between `await` and a call that it still waits for.
_WRAPPERS = ("parenthesized_expression", "non_null_expression", "as_expression", "array", "arguments")
_CHAINS = ("member_expression", "call_expression", "attribute", "call", "argument_list")
_COMBINATOR = re.compile(r"Promise\.(?:all|allSettled|any|race)$|(?:asyncio\.)?gather$|.*\.\$transaction$")


def validate(check: Check) -> None:
    """Raises `Refused`, with the reason, unless the check can run and can both fire and stay silent."""
    language = known_language(check.language)
    if language is None:
        raise Refused(
            f"Checks cannot read the language “{check.language}”. Choose one of {', '.join(LANGUAGES)}; "
            "or teach the rule without a check."
        )
    try:
        compile_pattern(check.pattern, language)
    except Refused:
        if language != "typescript":
            raise
        compile_pattern(check.pattern, "tsx")
    if _excuses(check, literal_part(check.pattern)):
        raise Refused(
            f"“{check.unless}” is part of the pattern, so it would excuse every match. "
            "Give text that only correct code has."
        )


def taught_matches(file: FileDiff, checks: Mapping[str, Check]) -> list[tuple[str, Match]]:
    """Each match on an added line, with its check's key. A check that cannot run finds nothing."""
    language = known_language(file.language)
    if language is None or file.skipped:
        return []
    grammar = grammar_for(language, file.path)
    fragments: list[Fragment] | None = None
    found: list[tuple[str, Match]] = []
    for key, check in checks.items():
        if known_language(check.language) != language:
            continue
        try:
            compiled = compile_pattern(check.pattern, grammar)
        except Refused:
            continue
        if fragments is None:
            fragments = fragments_of(file, grammar)
        found += [(key, match) for fragment in fragments for match in _matches(fragment, check, compiled)]
    return found


def matches_code(check: Check, code: str) -> bool:
    """Whether the check would fire on this snippet, were all of it added."""
    texts = textwrap.dedent(code.replace("\r\n", "\n")).split("\n")
    hunk = Hunk(tuple(Line("+", text, number) for number, text in enumerate(texts, 1)))
    has_elements = "</" in code or "/>" in code
    file = FileDiff("snippet.tsx" if has_elements else None, check.language, (hunk,))
    return bool(taught_matches(file, {"": check}))


def _matches(fragment: Fragment, check: Check, compiled: Compiled) -> Iterator[Match]:
    if not all(word in fragment.code for word in compiled.needs):
        return
    seen: set[int] = set()
    for node in fragment.find(compiled.config):
        # The excuse may be in the part of a call that the hunk does not show.
        match = fragment.locate(node, whole=bool(check.unless))
        if match is None or match.at in seen:
            continue
        if not (check.unless and _excuses(check, ("await " if _is_awaited(node) else "") + node.text())):
            seen.add(match.at)
            yield match


def _excuses(check: Check, text: str) -> bool:
    excuse = " ".join((check.unless or "").split())
    return bool(excuse) and excuse in " ".join(text.split())


def _is_awaited(node: SgNode) -> bool:
    parent = node.parent()
    while parent is not None and parent.kind() in (*_WRAPPERS, *_CHAINS):
        if parent.kind() in ("arguments", "argument_list") and not _awaits_its_arguments(parent.parent()):
            return False
        parent = parent.parent()
    return parent is not None and parent.kind() in _AWAITS


def _awaits_its_arguments(call: SgNode | None) -> bool:
    function = call.field("function") if call else None
    return function is not None and bool(_COMBINATOR.match(function.text()))
