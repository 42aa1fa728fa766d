"""What a built-in rule asks of a match beyond its shape. A rule names one in its `when` field."""

import re
from collections.abc import Callable

from bot.checks import injection
from bot.checks.parsing.references import Reference
from bot.checks.parsing.strings import callee, values_of
from bot.checks.parsing.syntax import Syntax, enclosing_function
from bot.checks.parsing.tokens import field_text, parents

Condition = Callable[[Reference, Syntax], bool]

_MAIN_GUARD = re.compile(r"__name__\s*==|==\s*__name__")
_SAFE_LOADER = re.compile(r"(?:^|\.)(?!C?(?:Unsafe)?Loader$)\w+$")


def _prints_to_the_console(found: Reference, _: Syntax) -> bool:
    guards = (field_text(above, "condition") for above in parents(found.node))
    return not (found.keyword("file") or _has_more_keywords(found) or any(map(_MAIN_GUARD.search, guards)))


def _waits_for_ever(found: Reference, syntax: Syntax) -> bool:
    if timeout := found.keyword("timeout"):
        return timeout.text() == "None"
    if _has_more_keywords(found) or found.resolved[0] == "httpx":
        return False
    if found.resolved[-1] == "urlopen":
        return len(found.positional) < 3
    # `requests` is also a common name for a dictionary.
    if syntax.bindings(found.written[0], found.node):
        return False
    return found.written[0] in syntax.aliases or not any(
        re.fullmatch(r"(?:\w+[._])?(?:id|key)", first.text()) for first in found.positional[:1]
    )


def _session_waits_for_ever(found: Reference, syntax: Syntax) -> bool:
    receiver = (found.node.field("function") or found.node).field("object")
    origins = (values_of(receiver, syntax) or [receiver]) if receiver else []
    if not origins or not all(
        callee(origin) in ("requests.Session", "requests.session") for origin in origins
    ):
        return False
    # An adapter may bring a timeout of its own.
    if timeout := found.keyword("timeout"):
        return timeout.text() == "None"
    return not _has_more_keywords(found) and ".mount(" not in syntax.text


def _has_no_timeout(found: Reference, syntax: Syntax) -> bool:
    if found.resolved[0] in ("requests", "httpx") or found.resolved[-1] == "urlopen":
        return _waits_for_ever(found, syntax)
    return _session_waits_for_ever(found, syntax)


def _has_more_keywords(found: Reference) -> bool:
    return any(argument.kind() == "dictionary_splat" for argument in found.positional)


def _loads_any_object(found: Reference, syntax: Syntax) -> bool:
    if found.resolved[-1].startswith("unsafe"):
        return True
    loader = found.keyword("Loader") or next(iter(found.positional[1:]), None)
    if loader is None:
        # `yaml` may be an instance of ruamel's loader, which is safe.
        return found.written[0] in syntax.aliases and not syntax.bindings(found.written[0], found.node)
    return not _SAFE_LOADER.search(loader.text()) and not syntax.bindings(loader.text(), found.node)


def _is_outside_an_example(found: Reference, syntax: Syntax) -> bool:
    """`go test` compares what an Example function prints with its `// Output:` comment."""
    if syntax.path and not syntax.path.endswith("_test.go"):
        return True
    named = (
        field_text(above, "name") for above in parents(found.node) if above.kind() == "function_declaration"
    )
    name = next(named, "_")
    if name != "_":
        return not name.startswith("Example")
    return not (
        syntax.heading.startswith("func Example") or re.search(r"(?i)// (?:unordered )?output:", syntax.text)
    )


def _is_not_a_route(found: Reference, _: Syntax) -> bool:
    """FastAPI copies a handler's defaults for each request."""
    function = enclosing_function(found.node)
    decorator = function.prev() if function else None
    return not (decorator and re.match(r"@\w+\.(?:get|post|put|patch|delete)\(", decorator.text()))


CONDITIONS: dict[str, Condition] = {
    "evaluates-a-value": injection.evaluates_a_value,
    "splices-sql": injection.splices_sql,
    "python-shell": injection.python_shell,
    "script-shell": injection.script_shell,
    "java-shell": injection.java_shell,
    "starts-a-shell": injection.starts_a_shell,
    "prints-to-the-console": _prints_to_the_console,
    "has-no-timeout": _has_no_timeout,
    "loads-any-object": _loads_any_object,
    "is-outside-an-example": _is_outside_an_example,
    "is-not-a-route": _is_not_a_route,
}
