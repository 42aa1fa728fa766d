"""Names that a language or its best-known libraries define."""

import builtins
import keyword
import sys
from functools import cache
from importlib import import_module

from bot.diffs.languages import family

# Functions that are called with no receiver, so that a method of the same name is something else.
_GLOBALS = {
    "python": " ".join(name for name in dir(builtins) if name[0] != "_") + " exit quit",
    "javascript": "eval alert confirm prompt fetch setTimeout setInterval setImmediate parseInt parseFloat "
    "isNaN isFinite escape unescape atob btoa require Function Date Buffer Array Object Error XMLHttpRequest",
    "go": "panic recover print println",
    "ruby": "puts print p pp eval exec system sleep exit abort open rand warn byebug debugger",
    "kotlin": "print println error TODO",
    "scala": "print println",
    "swift": "print debugPrint dump fatalError",
    "dart": "print",
    "rust": "println print eprintln eprint dbg panic todo unimplemented unreachable",
    "php": "eval exec system die exit extract unserialize dd dump md5 sha1 rand var_dump print_r shell_exec",
    "c": "gets strcpy strcat sprintf printf scanf system malloc free rand atoi strtok alloca exit",
    "lua": "print load loadstring dofile",
    "solidity": "selfdestruct",
}
_STANDARD_MODULES = {
    "python": " ".join(sys.stdlib_module_names - {"this"}),
    "go": "fmt log os time http errors rand context ioutil json io strings reflect unsafe exec sql md5 sha1 "
    "filepath path sync syscall strconv slog",
    "javascript": "console Math JSON process document window fs child_process localStorage Promise",
    "java": "System Thread java javax Runtime Executors",
    "csharp": "Console DateTime Task",
}
# Those whose members people name without the module.
_OFTEN_IMPORTED_FROM = (
    "asyncio collections contextlib dataclasses datetime functools itertools logging os os.path pathlib "
    "secrets shutil subprocess tempfile time typing unittest.mock urllib.parse"
)
# A plain word in a rule is taken for a library only if it, or its replacement, is one of these.
_LIBRARIES = {
    "python": "requests httpx aiohttp urllib3 pytz dateutil arrow pendulum numpy pandas polars pytest mock "
    "nose "
    "six simplejson ujson orjson yaml pydantic attrs marshmallow flask django loguru structlog psycopg2 "
    "boto3",
    "javascript": "moment dayjs luxon date-fns lodash underscore ramda jquery axios superagent node-fetch "
    "bluebird enzyme jest vitest mocha chai sinon redux react styled-components zod yup joi winston pino",
    "go": "logrus zap zerolog testify gorm",
    "java": "lombok guava gson jackson log4j",
}
_KEYWORDS = frozenset(keyword.kwlist) | {
    "var", "let", "const", "any", "goto", "switch", "null", "this", "new", "enum", "static", "void", "echo",
    "function", "typeof", "instanceof", "default", "export", "throw", "catch", "true", "false", "undefined",
}  # fmt: skip

_WORDS = {
    kind: {language: frozenset(words.split()) for language, words in table.items()}
    for kind, table in (("global", _GLOBALS), ("standard", _STANDARD_MODULES), ("library", _LIBRARIES))
}


def is_global(word: str, language: str | None) -> bool:
    return _has("global", word, language)


def is_standard_module(word: str, language: str | None) -> bool:
    return _has("standard", word, language)


def is_library(word: str, language: str | None) -> bool:
    return _has("library", word.lower(), language)


def is_in_python_library(word: str) -> bool:
    return word in _python_members()


@cache
def _python_members() -> frozenset[str]:
    modules = [import_module(name) for name in _OFTEN_IMPORTED_FROM.split()]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    return frozenset(name for owner in (*modules, *classes) for name in dir(owner))


def is_keyword(word: str) -> bool:
    return word in _KEYWORDS


def languages_defining(word: str) -> set[str]:
    return {language for table in _WORDS.values() for language, words in table.items() if word in words}


def _has(kind: str, word: str, language: str | None) -> bool:
    """With no language, whether any has the word."""
    if language is None:
        return any(word in words for words in _WORDS[kind].values())
    return word in _WORDS[kind].get(family(language) or "", ())
