"""Whether a suggested fix leaves a file that still parses."""

import ast
import warnings
from collections.abc import Sequence

from bot.checks.languages import grammar_for, known_language
from bot.checks.parsing.fragments import Fragment, fragments_of, whole_file
from bot.checks.parsing.mending import mend
from bot.checks.parsing.skeleton import skeleton_of
from bot.checks.parsing.syntax import Syntax
from bot.diffs.types import FileDiff

_NOT_BRACKETED = ("html", "markdown", "yaml", "bash")


def still_parses(file: FileDiff, rows: range, replacement: str, source: str | None = None) -> bool | None:
    """Whether `replacement` can take the place of these positions in `file.lines()`.

    It may bring no new syntax error. None if there is no parser, or the rows are not in one hunk.
    Where they are all removed lines, the replacement goes where they were.
    """
    language = known_language(file.language)
    if language is None or not rows:
        return None
    grammar = grammar_for(language, file.path)
    if source is None and file.change == "added":
        source = "\n".join(line.text for line in file.added())
    whole = whole_file(file, grammar, source)
    new = replacement.replace("\r\n", "\n").removesuffix("\n").split("\n") if replacement else []
    for fragment in [whole] if whole else fragments_of(file, grammar):
        if (replaced := _replaced_rows(file, fragment, rows)) is not None:
            old_text, new_text = _both_texts(fragment, replaced, new, grammar)
            return _is_no_worse(old_text, new_text, grammar, is_whole=whole is not None)
    return None


def _replaced_rows(file: FileDiff, fragment: Fragment, rows: range) -> range | None:
    start = 0
    for hunk in file.hunks:
        positions = range(start, start + len(hunk.lines))
        start = positions.stop
        if rows[0] in positions and rows[-1] in positions:
            break
    else:
        return None
    places = {at: row for row, (at, _) in fragment.lines.items() if at in positions}
    kept = [at for at, line in enumerate(hunk.lines, positions.start) if line.mark != "-"]
    if inside := [at for at in kept if at in rows]:
        return range(places[inside[0]], places[inside[-1]] + 1) if {*inside} <= places.keys() else None
    above = [at for at in kept if at < rows[0]]
    neighbour = places.get(above[-1] if above else kept[0]) if kept else None
    return None if neighbour is None else range(neighbour + bool(above), neighbour + bool(above))


def _both_texts(fragment: Fragment, rows: range, new: Sequence[str], grammar: str) -> tuple[str, str]:
    """Completes the fix as the old hunk was completed. Completing it afresh would hide its errors."""
    mended = fragment.mended
    lines, code = mended.source.split("\n"), fragment.code.split("\n")
    start, stop = rows.start + mended.first_row, rows.stop + mended.first_row
    if lines[start:stop] == code[rows.start : rows.stop]:
        return mended.source, "\n".join([*lines[:start], *new, *lines[stop:]])
    # The rows are in a string or a comment that began above the hunk, and were blanked.
    edited = "\n".join([*code[: rows.start], *new, *code[rows.stop :]])
    return mended.source, mend(edited, grammar, starts_in_code=False).source


def _is_no_worse(old: str, new: str, grammar: str, *, is_whole: bool) -> bool:
    # tree-sitter forgives bad indentation, but it also reads syntax that is newer than this interpreter.
    if grammar == "python" and _compiles(old, is_whole=is_whole):
        return _compiles(new, is_whole=is_whole)
    old_errors = _errors(old, grammar)
    if old_errors and grammar not in _NOT_BRACKETED and _balance(old, grammar) != _balance(new, grammar):
        # One error can swallow the next, so the count alone proves little. A fix may also mend the file.
        return _errors(new, grammar) == 0
    return _errors(new, grammar) <= old_errors


def _compiles(text: str, *, is_whole: bool) -> bool:
    """Nothing is run. A hunk is only parsed, because its `return` may have no function in sight."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<fix>", "exec", 0 if is_whole else ast.PyCF_ONLY_AST, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def _errors(text: str, grammar: str) -> int:
    """The parser marks what it cannot read, and invents an empty token for what is missing."""
    root = Syntax(text, grammar).root
    invented = (
        node for node in root.find_all(regex=r"\A\z") if not node.is_named() or "identifier" in node.kind()
    )
    return len(root.find_all(kind="ERROR")) + sum(1 for _ in invented)


def _balance(text: str, grammar: str) -> list[int]:
    code = skeleton_of(text, grammar).text
    return [code.count(opening) - code.count(closing) for opening, closing in ("()", "[]", "{}")]
