"""The checks that a team teaches: a language, a pattern, and text that excuses a match."""

import re
import textwrap
from collections.abc import Iterator, Mapping

from ast_grep_py import SgNode

from bot.checks.by_name.named import named_matches, sought_word
from bot.checks.by_name.targets import targets_of
from bot.checks.languages import LANGUAGES, checked_as, grammar_for, known_language
from bot.checks.parsing.fragments import code_in, fragments_of, with_additions
from bot.checks.parsing.mending import without_long_lines
from bot.checks.parsing.syntax import Syntax
from bot.checks.patterns import compile_pattern, literal_part, possible_checks
from bot.checks.types import Check, Match
from bot.diffs.languages import COMPONENTS, family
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
    if check.by_name:
        targets_of(check.pattern)
        return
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


def applies_to(check: Check, language: str | None) -> bool:
    """A check that goes by name covers the whole family, such as JavaScript and TypeScript."""
    own, other = known_language(check.language), checked_as(language)
    if own is None or other is None:
        return False
    return family(own) == family(other) if check.by_name or language in COMPONENTS else own == other


def taught_matches(
    file: FileDiff, checks: Mapping[str, Check], source: str | None = None
) -> list[tuple[str, Match]]:
    """Each match on an added line, with its check's key. A check that cannot run finds nothing.

    `source` is the whole new file, as for `builtin_matches`.
    """
    language = checked_as(file.language)
    checks = {key: check for key, check in checks.items() if applies_to(check, file.language)}
    if language is None or file.skipped or not checks:
        return []
    grammar = grammar_for(language, file.path)
    found: dict[str, dict[int, Match]] = {key: {} for key in checks}
    for fragment in with_additions(fragments_of(file, grammar, source)):
        possible = possible_checks(checks, grammar, fragment.searchable)
        for key, node in _nodes(possible, fragment.syntax) if possible else ():
            # The excuse may be in the part of a call that the hunk does not show.
            if match := fragment.locate(node, whole=bool(checks[key].unless)):
                found[key].setdefault(match.at, match)
    return [(key, matches[at]) for key, matches in found.items() for at in sorted(matches)]


def matches_in_text(
    checks: Mapping[str, Check], path: str | None, language: str | None, text: str
) -> dict[str, list[int]]:
    """The lines, from 1, where each check matches in a whole file. Checks with no match are left out."""
    known, text = checked_as(language), code_in(text, language)
    if known is None:
        return {}
    grammar = grammar_for(known, path)
    possible = possible_checks(
        {key: check for key, check in checks.items() if applies_to(check, language)}, grammar, text
    )
    if not possible:
        return {}
    lines: dict[str, set[int]] = {}
    for key, node in _nodes(possible, Syntax(without_long_lines(text, grammar), grammar, path)):
        lines.setdefault(key, set()).add(node.range().start.line + 1)
    return {key: sorted(numbers) for key, numbers in lines.items()}


def matches_code(check: Check, code: str) -> bool:
    """Whether the check would fire on this snippet, were all of it added."""
    texts = textwrap.dedent(code.replace("\r\n", "\n")).split("\n")
    hunk = Hunk(tuple(Line("+", text, number) for number, text in enumerate(texts, 1)))
    has_elements = "</" in code or "/>" in code
    file = FileDiff("snippet.tsx" if has_elements else None, check.language, (hunk,))
    return bool(taught_matches(file, {"": check}))


def _nodes(checks: Mapping[str, Check], syntax: Syntax) -> Iterator[tuple[str, SgNode]]:
    named = (target for check in checks.values() if check.by_name for target in targets_of(check.pattern))
    syntax.leaves(*(sought_word(target) for target in named if not target.is_module))
    for key, check in checks.items():
        if check.by_name:
            yield from ((key, node) for node in named_matches(check, syntax))
            continue
        for node in syntax.root.find_all(compile_pattern(check.pattern, syntax.grammar).config):
            if not (check.unless and _excuses(check, ("await " if _is_awaited(node) else "") + node.text())):
                yield key, node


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
