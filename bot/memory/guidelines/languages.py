"""The language that a heading or a file's name confines its rules to."""

import re
from collections.abc import Collection, Sequence

# SQL, HTML and the like are absent on purpose: rules about them hold inside other languages' files too.
EXTENSIONS = {
    "python": "py pyi", "javascript": "js jsx mjs cjs", "typescript": "ts tsx mts cts", "go": "go",
    "java": "java", "kotlin": "kt kts", "scala": "scala", "ruby": "rb rake", "rust": "rs", "c": "c h",
    "cpp": "cpp cc cxx hpp hh h", "csharp": "cs", "fsharp": "fs", "swift": "swift", "objective-c": "m mm h",
    "php": "php", "perl": "pl pm", "lua": "lua", "r": "r", "julia": "jl", "dart": "dart", "elixir": "ex exs",
    "erlang": "erl hrl", "haskell": "hs", "ocaml": "ml mli", "clojure": "clj cljs", "zig": "zig",
    "solidity": "sol", "shell": "sh bash", "powershell": "ps1", "css": "css scss sass less",
    "terraform": "tf", "groovy": "groovy",
}  # fmt: skip
_ALIASES = {
    "golang": "go", "c++": "cpp", "c#": "csharp", "f#": "fsharp", "js": "javascript", "ts": "typescript",
    "bash": "shell", "scss": "css", "sass": "css",
}  # fmt: skip
_ALSO_WORDS = {"go", "c", "r", "shell", "swift"}
_KIN = {"javascript": "typescript", "typescript": "javascript", "c": "cpp", "cpp": "c"}
_FILLER = re.compile(
    r"cod(?:e|ing)|styles?|styleguide|guides?|guidelines?|conventions?|rules?|standards?|best|practices"
    r"|specific|files?|scripts?|instructions|development|language|general|tests?|testing|formatting|naming"
    r"|patterns|idioms|writing|backend|frontend|and|or|for|in|on|rails|\d+"
)


def languages_in(titles: Sequence[str]) -> tuple[str, ...]:
    """`titles` runs from the file's name and title down to the nearest heading, which counts most."""
    for depth, title in reversed(list(enumerate(titles))):
        words = re.findall(r"objective-c|[^\W_]+[+#]*", re.sub(r"`[^`]*`|\S+\.js\b", "", title.lower()))
        named = [word for word in words if word in EXTENSIONS or word in _ALIASES]
        others = [word for word in words if word not in named and not _FILLER.fullmatch(word)]
        # A title such as "Python SDK" names the project, and "Go further" is no language at all.
        bracketed = named and re.search(rf"\({re.escape(named[0])}\b", title.lower())
        opens = named and depth > 1 and words[0] == named[0] and named[0] not in _ALSO_WORDS
        closes = named and words[-2:] == ["in", named[0]]
        listed = named and depth > 1 and named[0] in re.split(r"\s*/\s*", title.lower())
        if named and (not others or opens or bracketed or closes or listed):
            return tuple(dict.fromkeys(_ALIASES.get(word, word) for word in named))
    return ()


def as_used(named: Sequence[str], present: Collection[str]) -> list[str]:
    """Which of a repository's languages are meant. One that it lacks still keeps its rules off the rest."""
    kin = [_KIN[name] for name in named if _KIN.get(name) in present]
    return [name for name in named if name in present] or kin or [n for n in named if n not in _ALSO_WORDS]


def confine(paths: tuple[str, ...], languages: Sequence[str]) -> tuple[tuple[str, ...], str | None]:
    """A scope's paths and language. It holds one language, so several become globs."""
    if not all(glob.endswith("/**") for glob in paths):
        return paths, None if any("*." in glob for glob in paths) or len(languages) != 1 else languages[0]
    if len(languages) < 2:
        return paths, languages[0] if languages else None
    endings = dict.fromkeys(ending for language in languages for ending in EXTENSIONS[language].split())
    return tuple(f"{folder}/*.{ending}" for folder in paths or ("**",) for ending in endings), None
