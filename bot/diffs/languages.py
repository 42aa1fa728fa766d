"""The languages: their names, the files that are in each, and how each writes a comment."""

import re

from bot.errors import Refused

_OWN_EXTENSION = "cmake dart dockerfile go java lua nix r sql svelte swift vue zig"
_SOURCE = {name: name for name in _OWN_EXTENSION.split()} | {
    "python": "py pyi pyw pyx",
    "javascript": "js jsx mjs cjs",
    "typescript": "ts tsx mts cts",
    "kotlin": "kt kts",
    "scala": "scala sc sbt",
    "groovy": "groovy gradle",
    "ruby": "rb rake gemspec ru",
    "rust": "rs",
    "c": "c h",
    "cpp": "cpp cc cxx hpp hh hxx cu",
    "csharp": "cs",
    "fsharp": "fs fsx",
    "objective-c": "m mm",
    "php": "php phtml",
    "perl": "pl pm",
    "julia": "jl",
    "elixir": "ex exs",
    "erlang": "erl hrl",
    "haskell": "hs",
    "ocaml": "ml mli",
    "clojure": "clj cljs cljc",
    "solidity": "sol",
    "shell": "sh bash zsh ksh fish",
    "powershell": "ps1 psm1",
    "batch": "bat cmd",
    "html": "html htm",
    "css": "css scss sass less",
    "terraform": "tf hcl",
    "protobuf": "proto",
    "graphql": "graphql gql",
    "make": "mk",
    "starlark": "bzl bazel",
    "jupyter": "ipynb",
}
_NOT_SOURCE = {
    "markdown": "md markdown mdx",
    "text": "txt text log rst adoc tex po pot pem crt key pub lock sum",
    "json": "json jsonc json5 jsonl ndjson geojson",
    "yaml": "yaml yml",
    "toml": "toml",
    "ini": "ini cfg conf properties env tfvars",
    "xml": "xml xsd plist svg csproj resx",
    "csv": "csv tsv",
    "diff": "diff patch",
}
_NAMES = {
    "dockerfile": "dockerfile containerfile",
    "make": "makefile gnumakefile",
    "cmake": "cmakelists.txt",
    "ruby": "gemfile rakefile podfile vagrantfile brewfile fastfile",
    "groovy": "jenkinsfile",
    "shell": ".bashrc .zshrc .profile .bash_profile .envrc",
    "toml": "pipfile",
    "json": ".babelrc .eslintrc .prettierrc",
    "ini": ".env .editorconfig .npmrc .pypirc .flake8 .pylintrc .coveragerc .gitmodules .gitconfig",
    "text": "license licence license-mit license-apache copying notice authors contributors readme changelog "
    "changes news todo version codeowners manifest.in go.mod py.typed .gitattributes .gitkeep .keep "
    ".mailmap .nvmrc .python-version .ruby-version .node-version .tool-versions",
}
_ALIASES = {
    "python3": "python",
    "node": "javascript",
    "nodejs": "javascript",
    "js": "javascript",
    "ts": "typescript",
    "bash": "shell",
    "scss": "css",
    "sass": "css",
    "golang": "go",
    "c++": "cpp",
    "c#": "csharp",
    "f#": "fsharp",
    "objc": "objective-c",
    "docker": "dockerfile",
    "makefile": "make",
    "postgres": "sql",
    "postgresql": "sql",
    "plaintext": "text",
}
COMPONENTS = ("vue", "svelte")
"""Markup around a script in JavaScript or TypeScript."""
_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c"}
_HASH_COMMENTS = "python ruby shell yaml toml perl r elixir dockerfile make cmake terraform starlark nix"
_COMMENT_OPENERS = dict.fromkeys(_HASH_COMMENTS.split(), "#") | dict.fromkeys(("sql", "lua", "haskell"), "--")
_STRING = r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|`[^`]*+`)"""
_STRING_OR_COMMENT = {
    opener: re.compile(rf"{_STRING}|{comment}")
    for opener, comment in {"#": r"(?<=\s)#.*", "--": r"--.*", "/": r"(?<!:)//.*|/\*.*?\*/"}.items()
}

_BY_EXTENSION = {word: name for name, words in (_SOURCE | _NOT_SOURCE).items() for word in words.split()}
_BY_NAME = {word: name for name, words in _NAMES.items() for word in words.split()}


def language_of(path: str) -> str | None:
    name = path.rpartition("/")[2].lower()
    if name in _BY_NAME:
        return _BY_NAME[name]
    stem, dot, extension = name.rpartition(".")
    if dot and extension in _BY_EXTENSION:
        return _BY_EXTENSION[extension]
    if name.startswith(".") and name.endswith("ignore"):
        return "text"
    if name.startswith((".env.", "dockerfile.")):
        return "ini" if name.startswith(".") else "dockerfile"
    if extension in ("example", "sample", "template", "dist", "in", "orig") and "." in stem:
        return _BY_EXTENSION.get(stem.rpartition(".")[2])
    return None


def is_source(language: str | None) -> bool:
    """An unknown language counts as source, so that it is never passed as harmless."""
    return language not in _NOT_SOURCE


def language_called(word: str) -> str | None:
    """The language that people mean by this word. A mere extension, such as `less` or `in`, names none."""
    word = word.lower()
    return word if word in _SOURCE or word in _NOT_SOURCE else _ALIASES.get(word)


def find_language(name: str) -> str | None:
    """By its name, a nickname or an extension."""
    word = name.strip().lower().removeprefix(".")
    return language_called(word) or _BY_EXTENSION.get(word)


def canonical_language(name: str) -> str:
    if language := find_language(name):
        return language
    raise Refused(
        f"Unknown language {name[:40]!r}. Use a name such as python, javascript, typescript, go, java or sql."
    )


def extensions_of(language: str) -> list[str]:
    return _SOURCE.get(language, "").split()


def family(language: str | None) -> str | None:
    """The same for languages whose files call each other, such as JavaScript and TypeScript."""
    return _FAMILIES.get(language or "", language)


def holds(file_language: str | None, language: str | None) -> bool:
    """Whether a file has code in this language. None is any language."""
    is_its_script = file_language in COMPONENTS and family(language) == "javascript"
    return language in (None, file_language) or is_its_script


def relatives(language: str) -> list[str]:
    """The languages of its family, itself included."""
    return [other for other in _SOURCE if family(other) == family(language)]


def without_comment(line: str, language: str | None) -> str:
    """The code before a line's comment. A line that is all comment is left as it is."""
    opener = _COMMENT_OPENERS.get(language or "", "/")
    if opener not in line:
        return line
    code = _STRING_OR_COMMENT[opener].sub(lambda found: found[1] or "", line[:1000]) + line[1000:]
    return code if code.strip() else line
