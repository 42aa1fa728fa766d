"""Which ast-grep grammar reads which language."""

from functools import lru_cache

from bot.diffs.languages import COMPONENTS, find_language

# A fixed list, because ast-grep answers an unknown name with a Rust panic that it prints to the terminal.
LANGUAGES = (
    "bash", "c", "cpp", "csharp", "css", "dart", "elixir", "go", "haskell", "hcl", "html", "java",
    "javascript", "json", "kotlin", "lua", "markdown", "nix", "php", "python", "ruby", "rust", "scala",
    "solidity", "swift", "typescript", "yaml", "zig",
)  # fmt: skip

_GRAMMAR_NAMES = {"shell": "bash", "terraform": "hcl"}


@lru_cache(maxsize=256)
def known_language(name: str | None) -> str | None:
    """The name in `LANGUAGES` that this one stands for, if any."""
    language = find_language(name or "") or ""
    language = _GRAMMAR_NAMES.get(language, language)
    return language if language in LANGUAGES else None


def checked_as(file_language: str | None) -> str | None:
    """A component's script is read as TypeScript, whose grammar takes JavaScript too."""
    return "typescript" if file_language in COMPONENTS else known_language(file_language)


def grammar_for(language: str, path: str | None) -> str:
    # `<T>x` is a cast in one grammar and an element in the other, so neither can read both.
    if language == "typescript" and (path or "").lower().endswith(".tsx"):
        return "tsx"
    return language
