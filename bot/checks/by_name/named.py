"""Runs a check that goes by name."""

import re
from collections.abc import Iterator

from ast_grep_py import SgNode

from bot.checks.by_name.targets import ANY, NamePattern, path_of, plain, targets_of
from bot.checks.by_name.vocabulary import is_global, is_standard_module
from bot.checks.parsing.imports import RELATIVE, Import, Segments, segments
from bot.checks.parsing.references import UNNAMED, Reference, references, without_global_object
from bot.checks.parsing.strings import values_of
from bot.checks.parsing.syntax import Syntax, enclosing_function
from bot.checks.parsing.tokens import before, tokens_of
from bot.checks.types import Check
from bot.diffs.paths import is_test

# Here an unqualified name is a free function, never a method.
_FREE_FUNCTIONS = ("c", "cpp", "php", "lua", "bash", "hcl")
# Here a module's name is only ever in scope through an import that spells it out.
_EXPLICIT_IMPORTS = ("python", "javascript", "typescript", "tsx")
_SPREAD = re.compile(r"\*\*|\.\.\.")
_OPTIONS = re.compile(r"(?i)(?:opt(?:ion)?s?|config|cfg|params|init|args|settings)(?:\(\))?$")


def named_matches(check: Check, syntax: Syntax) -> Iterator[SgNode]:
    if syntax.path and check.within == ("non-tests" if is_test(syntax.path) else "tests"):
        return
    for target in targets_of(check.pattern):
        find = _module_matches if target.is_module else _name_matches
        yield from (
            node for node in find(target, check, syntax) if check.within != "async" or _in_async(node)
        )


def sought_word(target: NamePattern) -> str:
    """The token from which a reference to the target is found."""
    return [part for part in path_of(target.name) if part != ANY][-1]


def _in_async(node: SgNode) -> bool:
    function = enclosing_function(node)
    return function is not None and bool(re.match(r"[^({]*\basync\b", function.text()))


def _module_matches(target: NamePattern, check: Check, syntax: Syntax) -> Iterator[SgNode]:
    module, allowed = segments(target.name), segments(check.instead or "")

    def is_banned(path: Segments) -> bool:
        return _is_inside(path, module, syntax.grammar) and not (
            len(allowed) > len(module) and _is_inside(path, allowed, syntax.grammar)
        )

    for found in syntax.imports:
        if is_banned(found.path):
            yield found.statement if is_banned(found.module) else _place(found)
    if target.kind == "package":
        aliases = [alias for alias, path in syntax.aliases.items() if is_banned(path)]
        if syntax.grammar == "go" and module[-1] not in syntax.aliases:
            aliases.append(module[-1])
        for use in references(syntax, aliases):
            is_used = use.arguments is not None or _member_of(use.node)
            if is_used and len(use.written) == 1 and use.written[0] in aliases:
                yield use.node


def _place(found: Import) -> SgNode:
    return found.member or found.statement


def _is_inside(path: Segments, module: Segments, grammar: str) -> bool:
    if path[: len(module)] == module:
        return True
    if grammar == "go":
        # People leave out the host, as in `pkg/errors`, but `errors` alone is the standard package.
        from_a_host = len(path) > 3 and not is_standard_module(module[0], grammar)
        shortened = len(module) > 1 or from_a_host or (len(path) == 2 and path[0] != module[0])
    else:
        shortened = len(module) > 1 and path[:1] == (RELATIVE,)
    return shortened and any(path[start : start + len(module)] == module for start in range(len(path)))


def _member_of(node: SgNode) -> SgNode | None:
    """The `b` of `a.b`, given `a`."""
    mark = node.next() or ((parent := node.parent()) and parent.next())
    tokens = tokens_of(mark) if mark else []
    if not mark or not tokens or tokens[0].text() not in (".", "?.", "::", "->"):
        return None
    return tokens[1] if len(tokens) > 1 else mark.next()


def _name_matches(target: NamePattern, check: Check, syntax: Syntax) -> Iterator[SgNode]:
    name = path_of(target.name)
    word = sought_word(target)
    # `save!` and `save` are different methods in Ruby, while Rust keeps the `!` as a token of its own.
    spellings = [word] if syntax.grammar == "rust" else [word + target.name[len(target.name.rstrip("!?")) :]]
    uses = list(references(syntax, [*spellings, *([target.name] if target.name[0] in "@$" else [])]))
    if name[-1] == ANY:
        members = [member.text() for use in uses if (member := _member_of(use.node))]
        uses = list(references(syntax, [each for each in members if each.isidentifier()]))
    uses = [use for use in uses if _is_named(use, name, syntax) and not _is_allowed(use, name, check)]
    if syntax.grammar == "rust" and target.name.endswith("!"):
        uses = [use for use in uses if use.arguments is not None and f"{word}!" in use.node.text()]
    if target.kind == "call":
        yield from (use.node for use in uses if _is_banned_call(use, target, check, syntax))
    elif uses:
        yield from (use.node for use in uses)
    elif len(name) > 1:
        yield from (_place(found) for found in syntax.imports if found.path[: len(name)] == name)


def _is_named(use: Reference, name: Segments, syntax: Syntax) -> bool:
    grammar = syntax.grammar
    written, resolved = _bare(use.written), _bare(use.resolved)
    if name[0] == ANY:
        return len(written) > 1 and _ends_with(written, name[1:])
    if is_global(name[-1], grammar):
        name = without_global_object(name)
    if len(name) == 1:
        return _is_the_function(written, resolved, name[0], grammar)
    if grammar in ("python", "go") and is_standard_module(name[0], grammar):
        # `numpy.random.choice` and `s.log.Printf` are not the standard library's.
        if grammar == "go":
            return len(written) == 2 and (_ends_with(written, name) or _ends_with(resolved, name))
        paths = (resolved, *(module + written for module in syntax.wildcards))
        return any(
            _ends_with(_once(path), _once(name)) and len(_once(path)) == len(_once(name)) for path in paths
        )
    if any(_ends_with(path, name) for path in (written, resolved, *(m + written for m in syntax.wildcards))):
        return True
    # `env::var` for `std::env::var`, where the import is out of sight or implied.
    is_shortened = written == resolved and grammar not in _EXPLICIT_IMPORTS and _ends_with(name, written)
    return is_shortened and (len(written) > 1 or (grammar == "cpp" and name[0] == "std"))


def _is_the_function(written: Segments, resolved: Segments, word: str, grammar: str) -> bool:
    if word not in (written[-1], resolved[-1]):
        return False
    if is_global(word, grammar):
        return resolved in ((word,), ("std", word)) or (
            written == (word,) and grammar not in _EXPLICIT_IMPORTS
        )
    return len(written) == 1 or grammar not in _FREE_FUNCTIONS or not word.isalpha() or not word.islower()


def _is_allowed(use: Reference, name: Segments, check: Check) -> bool:
    """Whether this is the replacement, which may end like the banned name: `asyncio.sleep` for `sleep`."""
    allowed = path_of((check.instead or "").partition("(")[0])
    if not allowed or _ends_with(name, allowed):
        return False
    return _ends_with(_bare(use.written), allowed) or _ends_with(_bare(use.resolved), allowed)


def _bare(path: Segments) -> Segments:
    """`self._client` is the `client` of a rule."""
    return (*(plain(part).lstrip("_") or part for part in path[:-1]), plain(path[-1]))


def _once(path: Segments) -> Segments:
    """People write `datetime.now` for `datetime.datetime.now`."""
    return path[1:] if len(path) > 2 and path[0] == path[1] else path


def _ends_with(path: Segments, end: Segments) -> bool:
    pairs = zip(reversed(path), reversed(end), strict=False)
    return len(path) >= len(end) and all(
        wanted in (ANY, part) or (part != UNNAMED and wanted.lstrip("_") == part) for part, wanted in pairs
    )


def _is_banned_call(use: Reference, target: NamePattern, check: Check, syntax: Syntax) -> bool:
    if use.arguments is None:
        mark = before(use.node)
        is_passed = len(use.written) > 1 and len(path_of(target.name)) > 1 and not _member_of(use.node)
        # Scala calls without brackets, and `default=datetime.utcnow` has it called later.
        is_called = is_passed or (syntax.grammar == "scala" and len(use.written) > 1) or _is_decorator(mark)
        return is_called and target.argument is None and not check.unless
    if target.argument == "":
        return not use.arguments
    if target.argument and not any(_contains(each, target.argument) for each in use.arguments):
        return False
    return not (check.unless and _may_pass(use.arguments, check.unless, syntax))


def _is_decorator(mark: SgNode | None) -> bool:
    return mark is not None and mark.text() == "@"


def _contains(argument: SgNode, text: str) -> bool:
    """Whether the argument has these words in a row, as `{ shell: true }` has `shell=true`."""
    own = _words(" ".join(token.text() for token in tokens_of(argument)))
    return f" {' '.join(_words(text))} " in f" {' '.join(own)} "


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


def _may_pass(arguments: tuple[SgNode, ...], required: str, syntax: Syntax) -> bool:
    """Whether the argument is there, or could be in something that the call does not spell out."""
    if re.search(r"[=:]\s*\S", required):
        return any(_contains(each, required) or _SPREAD.match(each.text()) for each in arguments)
    name = _folded((_words(required) or [required])[-1])
    for position, argument in enumerate(arguments):
        if argument.kind() == "keyword_argument":
            if _folded(tokens_of(argument)[0].text()) == name:
                return True
        elif _mentions(argument, name, syntax) or _could_hold(argument, position, required, syntax):
            return True
    return False


def _mentions(argument: SgNode, name: str, syntax: Syntax) -> bool:
    if syntax.grammar == "python" and argument.kind() in ("string", "dictionary"):
        return False
    for node in (argument, *values_of(argument, syntax)):
        for token in tokens_of(node):
            text = token.text()
            is_name = token.kind().endswith(("identifier", "name"))
            if _SPREAD.fullmatch(text) or _folded(text) == name or (is_name and name in _folded(text)):
                return True
    return False


def _could_hold(argument: SgNode, position: int, required: str, syntax: Syntax) -> bool:
    text = argument.text()
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+", required)]
    if len(words) > 1 and text in (words[-1], "".join(word[0] for word in words)):
        return True
    if syntax.grammar == "python":
        return False
    if argument.kind() == "number":
        return position > 0 and len(words) == 1
    is_spelled_out = any(value.kind() == "object" for value in values_of(argument, syntax))
    return bool(_OPTIONS.search(text[-20:])) and not is_spelled_out


def _folded(word: str) -> str:
    return re.sub(r"[\W_]", "", word).lower()
