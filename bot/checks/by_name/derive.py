"""Turns a rule that names what it bans or requires into a check, with no model."""

import re
from collections.abc import Iterable

from bot.checks.by_name.mentions import Mention, is_file_name, mentions_in
from bot.checks.by_name.statements import Statement, read_statement
from bot.checks.by_name.targets import ANY, NamePattern, path_of, targets_of
from bot.checks.by_name.vocabulary import is_global, is_library, is_standard_module, languages_defining
from bot.checks.languages import known_language
from bot.checks.types import Check
from bot.diffs.languages import family
from bot.errors import Refused

_LONGEST_NAME = 70
_WITHOUT_CALLS = ("html", "json", "markdown", "yaml")
_WITHOUT_NAMED_ARGUMENTS = ("c", "cpp", "go", "java", "rust", "zig")
_SAYS_IMPORT = re.compile(r"\b(?:import\w*|requir(?:e|ing)|includ(?:e|ing))\b")
_SAYS_MODULE = re.compile(
    r"\b(?:packages?|librar(?:y|ies)|lib|modules?|crate|gem|header|namespace|depend\w*)\b"
)
_SAYS_CALL = re.compile(r"\b(?:call\w*|invok\w+|functions?|methods?|macros?|commands?)\b")
_LITERAL_ARGUMENT = re.compile(r"""\w+\s*[=:]\s*["'\w]+|["'][^"']+["']""")
# What people write before a method when they mean any object.
_ANY_RECEIVER = re.compile(r"\A(?:|e|ex|x|obj|foo|el|element|Throwable|Exception|\w+\.prototype)\.(?=\w+\Z)")
_TIME_ZONE = re.compile(r"(?i)tz|tzinfo|time_?zone|arguments?|args")
_LANGUAGE_NAME = re.compile(r"(?<![\w`./])(?:[A-Za-z]{2,}|C)(?:\+\+|#)?(?![\w`(]|\.\w)")


def derive_check(rule_text: str, language: str | None) -> Check | None:
    """None for a rule that names nothing, or that holds only under a condition which a check cannot see."""
    known = known_language(language) if language else infer_language(rule_text)
    statement = read_statement(rule_text)
    if known is None or known in _WITHOUT_CALLS or statement is None or statement.is_conditional:
        return None
    required = _required(statement)
    if required and not _can_be_seen(statement, known):
        return None
    targets = [target for each in statement.banned for target in _targets(each, statement, known)]
    if required and _TIME_ZONE.fullmatch(required):
        # A time zone is usually given by position.
        targets, required = [NamePattern("call", each.name, "") for each in targets], None
    pattern = " or ".join(dict.fromkeys(map(str, targets)))
    try:
        targets_of(pattern)
    except Refused:
        return None
    instead = statement.instead
    is_named = instead and instead.name and (instead.is_code or targets[0].is_module)
    return Check(
        known, pattern, required, True, instead.text if instead and is_named else None, statement.within
    )


def derive_checks(rule_text: str, languages: Iterable[str]) -> list[Check]:
    """A check for each of these languages that the rule fits. One covers JavaScript and TypeScript."""
    told = infer_language(rule_text)
    checks: dict[str | None, Check] = {}
    for language in filter(None, map(known_language, languages)):
        if (told is None or family(told) == family(language)) and (
            check := derive_check(rule_text, language)
        ):
            checks.setdefault(family(language), check)
    return list(checks.values())


def after_rewording(check: Check, old: str, new: str) -> Check | None:
    """A check that was made from a rule's words follows them, and goes when they no longer name its code."""

    def is_named_in(text: str) -> bool:
        return any(each.name and each.name in check.pattern for each in mentions_in(text) if each.is_code)

    derived = derive_check(old, check.language)
    if not (check == derived if derived else is_named_in(old)):
        return check
    return derive_check(new, check.language) or (check if is_named_in(new) else None)


def banned_names(rule_text: str) -> list[str]:
    """What the rule tells people not to use, so that its absence from the code is no surprise."""
    statement = read_statement(rule_text)
    if statement is None or statement.required or statement.banned_argument:
        return []
    named = (each for each in statement.banned if each.is_code or _targets(each, statement, None))
    return list(dict.fromkeys(each.name.strip("@.!*") for each in named if each.name))


def bannable(rule_text: str) -> list[str]:
    """The names among which a person can pick the banned one, when the rule's grammar does not tell."""
    named = (each for each in mentions_in(rule_text) if each.is_code or is_library(each.name, None))
    return list(
        dict.fromkeys(
            each.name
            for each in named
            if len(each.name) <= _LONGEST_NAME and derive_check(ban_of(each.name), "python")
        )
    )


def ban_of(name: str) -> str:
    """A rule that `derive_check` can read."""
    return f"Never use `{name}`"


def infer_language(rule_text: str) -> str | None:
    """The language that the rule names, or the only one that its names belong to."""
    for word in _LANGUAGE_NAME.finditer(rule_text):
        language = known_language(word[0])
        is_a_name = word[0][0].isupper() or rule_text[: word.start()].lower().endswith("in ")
        is_a_verb = (
            word[0] == "Go" and not re.search(r"(?i)\bin $", rule_text[: word.start()]) and not word.start()
        )
        if language and language not in _WITHOUT_CALLS and is_a_name and not is_a_verb:
            return language
    statement = read_statement(rule_text)
    plain = [*statement.banned, statement.instead] if statement else []
    hints = [_languages_of(each) for each in mentions_in(rule_text) if each.is_code or each in plain]
    possible = set.intersection(*filter(None, hints)) if any(hints) else set()
    return possible.pop() if len(possible) == 1 else None


def _languages_of(mention: Mention) -> set[str]:
    name = mention.name
    path = path_of(name)
    if not path or is_file_name(mention):
        return set()
    if name.endswith("!") and is_global(path[0], "rust"):
        return {"rust"}
    if name.endswith(".js"):
        return {"javascript"}
    if name.startswith(("github.com/", "golang.org/")):
        return {"go"}
    languages = languages_defining(path[0])
    if len(path) > 1 and "/" not in name:
        # Go exports only capitalised names, which tells `time.Sleep` from `time.sleep`, and C# does the same.
        if not path[1][0].isupper():
            return languages - {"go", "csharp"}
        return languages & {"go"} or (languages - {"java"} if path[0] != "java" else languages)
    return languages


def _required(statement: Statement) -> str | None:
    if statement.required:
        return (
            statement.required.text.rstrip("=:")
            if statement.required.start
            else statement.required.name or None
        )
    return None


def _can_be_seen(statement: Statement, language: str) -> bool:
    """An argument that is given by position does not show its name."""
    return statement.required is not None and (
        statement.required.is_code or language not in _WITHOUT_NAMED_ARGUMENTS
    )


def _targets(mention: Mention, statement: Statement, language: str | None) -> list[NamePattern]:
    name = mention.name
    if not name or (is_file_name(mention) and not is_standard_module(name.partition(".")[0], language)):
        return []
    name = _ANY_RECEIVER.sub(f"{ANY}.", name).replace(".*", f".{ANY}")
    if statement.required or statement.banned_argument:
        is_function = mention.is_code or is_global(name, language) or language == "bash"
        argument = statement.banned_argument.text if statement.banned_argument else None
        return [NamePattern("call", name, argument)] if is_function and not is_library(name, language) else []
    if statement.module and (statement.module.is_code or _SAYS_IMPORT.search(statement.wording)):
        return [NamePattern("name", f"{statement.module.name}.{name}")] if name.isidentifier() else []
    if statement.module:
        return []
    if re.search(r"""["'].*[\s{].*["']""", mention.arguments or ""):
        # A call with a sentence as its argument is an example of wording, and no ban on the function.
        return []
    if mention.arguments is not None or name.endswith(("!", ANY)):
        return [NamePattern("call", name, _telling_argument(mention, statement.instead))]
    if _is_module(mention, statement, language):
        name = name if mention.is_code and not name.endswith(".js") else name.lower().removesuffix(".js")
        only_imports = mention.is_import or _SAYS_IMPORT.search(statement.wording)
        return [NamePattern("import" if only_imports else "package", name.removesuffix(f".{ANY}"))]
    says_call = _SAYS_CALL.search(statement.wording)
    if is_global(name, language) and (mention.is_code or says_call or name.islower()):
        return [NamePattern("call", name)]
    if not mention.is_code:
        return [NamePattern("call", name)] if language == "bash" and statement.instead else []
    if re.fullmatch("[a-z][a-z0-9]*", name):
        return [NamePattern("call", name), *([] if says_call else [NamePattern("package", name)])]
    return [NamePattern("name", name)]


def _is_module(mention: Mention, statement: Statement, language: str | None) -> bool:
    name = mention.name
    if mention.is_import or (
        mention.is_code and language != "bash" and re.search(r"/|\w-\w|\.js$|\.h$", name)
    ):
        return True
    if _SAYS_MODULE.search(statement.wording) or _SAYS_IMPORT.search(statement.wording):
        return mention.is_code or "/" in name or _is_known(name, language) or _stands_alone(name, statement)
    if is_global(name, language) or "." in name:
        return False
    other = statement.instead.name if statement.instead else ""
    return _is_known(name, language) or (name.islower() and is_library(other, language) and name.isalnum())


def _stands_alone(word: str, statement: Statement) -> bool:
    """True of "import leftpad" and "the leftpad package", not of "unused imports" or "import anything"."""
    word = re.escape(word.lower())
    phrase = rf"\b(?:import(?:ing)?(?: from)?|imports? (?:of|from)|require) {word}\b(?! \w)|\bthe {word} \w+"
    is_general = re.search(r"(?:thing|ly|ed|s)$", word) and not statement.instead
    is_general = is_general or word in ("it", "them", "this", "that")
    return bool(re.search(phrase, statement.wording)) and not is_general


def _is_known(name: str, language: str | None) -> bool:
    return is_library(name, language) or (name.islower() and is_standard_module(name, language))


def _telling_argument(mention: Mention, instead: Mention | None) -> str | None:
    """What sets the banned call apart from other calls of the same function, if anything does."""
    arguments = (mention.arguments or "").strip()
    if literal := _LITERAL_ARGUMENT.search(arguments):
        return literal[0]
    is_same = instead and instead.arguments and path_of(instead.name)[-1:] == path_of(mention.name)[-1:]
    if is_same and instead and path_of(instead.name)[-2:] == path_of(mention.name)[-2:]:
        return arguments
    return None
