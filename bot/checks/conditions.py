"""What a built-in rule asks of a match beyond its shape. A rule names one in its `when` field."""

import re
from collections.abc import Callable

from ast_grep_py import SgNode

from bot.checks.parsing.references import Reference
from bot.checks.parsing.strings import callee, is_fixed, parts_of, values_of
from bot.checks.parsing.syntax import Syntax, enclosing_function
from bot.checks.parsing.tokens import field_text, operands, parents

# Whether a value that an outsider could choose reaches SQL, a shell or `eval`.


_HOLE = "\0"
_STATEMENT = re.compile(
    r"""[\s(\0]*+(?:(?:--[^\n]*+|/\*.*?\*/)\s*+)*+(?:
        (?i: select\s(?:.*?\sfrom\s+(?!(?:the|an?|your)\s)|\s*[\w.]+\() | delete\s+(?:\w+\s+)?from\s
           | (?:insert|replace|merge)\s+(?:or\s+\w+\s+|ignore\s+)?into\s
           | update\s+\S+\s+(?:(?:as\s+)?\w+\s+)?set\s
           | with\s+(?:recursive\s+)?\w+\s*(?:\([^)]*\)\s*)?as\s*\( )
      | (?:SELECT|EXEC|EXECUTE)\s | (?:CALL|call)\s+[\w.]+\(
      | (?:WHERE|AND|OR|HAVING)\s+\(?[\w.]+\s*(?:[=<>!]|I?LIKE\b|IN\b)
      | (?:where|and|or)\s+[\w.]+\s*(?:=|like)\s*'
    )""",
    re.S | re.X,
)
_HAS_VALUES = re.compile(r"\b(?:where|set|values|having|on|and|or|exec|execute)\b|\w\(", re.I)
# A name spliced in anywhere else is usually a table or a column, which cannot be bound as a parameter.
_BEFORE_A_VALUE = re.compile(r"(?:[=<>]|\b(?:i?like|between|between\s+\S+\s+and))\s*(?:\"%?)?\Z", re.I)
_IN_A_ROW = re.compile(r"\bvalues\s*\((?:(?:[^()]|\([^()]*\))*,)?\s*\"?\Z", re.I)
_IN_A_PROCEDURE = re.compile(
    r"\s*(?:select|call)\s+(?!(?:count|min|max|sum|avg)\()[\w.]+\((?:[^()]*,)?\s*\Z", re.I
)
_PLACEHOLDERS = re.compile(
    r"""(?i:placeholder|marks|bind|^\w*param(?!s[.\[]))|["'`][, (]*(?:\?|%s|[$:@]\W)"""
)
_ONLY_SHOWN = re.compile(
    r"(?i)(?:^|\.)(?:_?log(?:ger|ging)?\.\w+|print\w*|console\.\w+|assert\w*|\w*error\w?)$"
)

_SHELL = re.compile(r"""["'`](?:[\w/]*/)?(?:(?:ba|z|da)?sh|cmd(?:\.exe)?|powershell|pwsh)["'`]""")
_RUN_THIS = re.compile(r"""["'`](?:-[a-z]*c|/[cC]|-Command)["'`]""")
_ARRAYS = ("list", "tuple", "array", "array_initializer")
_ALWAYS_A_SHELL = ("system", "popen", "getoutput", "getstatusoutput", "create_subprocess_shell")


def splices_sql(found: Reference, syntax: Syntax) -> bool:
    parts = parts_of(found.node, syntax)
    values = [part for part in parts if not isinstance(part, str)]
    text = "".join(part.replace(_HOLE, "") if isinstance(part, str) else _HOLE for part in parts)
    if not values or not _STATEMENT.match(text) or _is_only_shown(found.node):
        return False
    offsets = (hole.start() for hole in re.finditer(_HOLE, text))
    return any(
        not is_fixed(value, syntax) and _takes_a_value(text[:offset]) and not _is_placeholder(value, syntax)
        for offset, value in zip(offsets, values, strict=True)
    )


def _takes_a_value(sql: str) -> bool:
    if not _HAS_VALUES.search(sql):
        return False
    if sql.count("'") % 2 or _BEFORE_A_VALUE.search(sql[-200:]) or _IN_A_PROCEDURE.match(sql):
        return True
    # Where the columns are spliced in too, the row is a matching list of placeholders.
    return bool(_IN_A_ROW.search(sql[-2000:])) and f"({_HOLE})" not in sql


def _is_placeholder(value: SgNode, syntax: Syntax) -> bool:
    return any(_PLACEHOLDERS.search(each.text()) for each in (value, *values_of(value, syntax)))


def _is_only_shown(node: SgNode) -> bool:
    above = list(parents(node, 2))
    return len(above) == 2 and bool(_ONLY_SHOWN.search(callee(above[1])[-80:]))


def evaluates_a_value(found: Reference, syntax: Syntax) -> bool:
    is_redefined = bool(syntax.bindings(found.written[-1], found.node))
    if is_redefined or not found.positional:
        return False
    code = found.positional[0]
    # A variable may be set again where the hunk does not show it. A constant is not.
    return (code.kind() == "identifier" and not code.text().isupper()) or not is_fixed(code, syntax)


def python_shell(found: Reference, syntax: Syntax) -> bool:
    named = (found.keyword(name) for name in ("args", "cmd", "command"))
    command = next((each for each in (*found.positional, *named) if each), None)
    shell = found.keyword("shell")
    if command and (found.resolved[-1] in _ALWAYS_A_SHELL or (shell and shell.text() in ("True", "1"))):
        # Of a list, the shell runs only the first item.
        return any(not is_fixed(first, syntax) for first in _items([command])[:1])
    return starts_a_shell(found, syntax)


def script_shell(found: Reference, syntax: Syntax) -> bool:
    if not found.positional:
        return False
    command = found.positional[0]
    if found.resolved[-1] in ("exec", "execSync", "execAsync", "execPromise"):
        # Any library may have an `exec`, so one of unknown origin counts only with a string built for it.
        is_known = found.resolved[0] == "child_process" or found.resolved[-1] == "execSync"
        return (is_known or _is_built(command, syntax)) and not is_fixed(command, syntax)
    if re.search(r"\bshell:\s*true\b", found.positional[-1].text()):
        return not all(is_fixed(word, syntax) for word in _items(found.positional[:-1]))
    return starts_a_shell(found, syntax)


def java_shell(found: Reference, syntax: Syntax) -> bool:
    if found.written[-1] == "exec":
        receiver = found.node.field("object")
        origins = (receiver, *values_of(receiver, syntax)) if receiver else ()
        if not any(re.search(r"(?i)runtime(?:\(\))?$", origin.text()) for origin in origins):
            return False
        if any(_is_built(first, syntax) and not is_fixed(first, syntax) for first in found.positional[:1]):
            return True
    return starts_a_shell(found, syntax)


def starts_a_shell(found: Reference, syntax: Syntax) -> bool:
    """`sh -c SCRIPT`, given as separate arguments. Values after the script are only its parameters."""
    words = _items(found.positional)
    return any(
        _SHELL.fullmatch(shell.text()) and _RUN_THIS.fullmatch(flag.text()) and not is_fixed(script, syntax)
        for shell, flag, script in zip(words, words[1:], words[2:], strict=False)
    )


def _items(arguments: list[SgNode]) -> list[SgNode]:
    items = []
    for argument in arguments:
        inner = argument.field("value") if argument.kind() == "array_creation_expression" else argument
        items += operands(inner) if inner and inner.kind() in _ARRAYS else [argument]
    return items


def _is_built(node: SgNode, syntax: Syntax) -> bool:
    candidates = (node, *values_of(node, syntax))
    return any(isinstance(part, str) for each in candidates for part in parts_of(each, syntax))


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
    "evaluates-a-value": evaluates_a_value,
    "splices-sql": splices_sql,
    "python-shell": python_shell,
    "script-shell": script_shell,
    "java-shell": java_shell,
    "starts-a-shell": starts_a_shell,
    "prints-to-the-console": _prints_to_the_console,
    "has-no-timeout": _has_no_timeout,
    "loads-any-object": _loads_any_object,
    "is-outside-an-example": _is_outside_an_example,
    "is-not-a-route": _is_not_a_route,
}
