"""Which ast-grep grammar reads which language."""

from functools import lru_cache

# A fixed list, because ast-grep answers an unknown name with a Rust panic that it prints to the terminal.
LANGUAGES = (
    "bash", "c", "cpp", "csharp", "css", "dart", "elixir", "go", "haskell", "hcl", "html", "java",
    "javascript", "json", "kotlin", "lua", "markdown", "nix", "php", "python", "ruby", "rust", "scala",
    "solidity", "swift", "typescript", "yaml", "zig",
)  # fmt: skip

_ALIASES = {
    "sh": "bash", "shell": "bash", "c++": "cpp", "cc": "cpp", "cxx": "cpp", "c#": "csharp", "cs": "csharp",
    "ex": "elixir", "golang": "go", "hs": "haskell", "terraform": "hcl", "tf": "hcl", "js": "javascript",
    "jsx": "javascript", "kt": "kotlin", "md": "markdown", "py": "python", "rb": "ruby", "rs": "rust",
    "sol": "solidity", "ts": "typescript", "tsx": "typescript", "yml": "yaml",
}  # fmt: skip


@lru_cache(maxsize=256)
def known_language(name: str | None) -> str | None:
    """The name in `LANGUAGES` that this one stands for, if any."""
    lowered = (name or "").strip().lower()
    language = _ALIASES.get(lowered, lowered)
    return language if language in LANGUAGES else None


def grammar_for(language: str, path: str | None) -> str:
    # `<T>x` is a cast in one grammar and an element in the other, so neither can read both.
    if language == "typescript" and (path or "").lower().endswith(".tsx"):
        return "tsx"
    return language


def family(language: str) -> str:
    """JavaScript and TypeScript share their names and libraries."""
    return "javascript" if language in ("typescript", "tsx") else language
