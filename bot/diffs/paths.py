"""What a file's path says about it: a test, a sample, or nothing that a person wrote."""

import re
from collections.abc import Sequence
from fnmatch import translate
from pathlib import PurePosixPath

TEST_PATHS = (
    "**/tests/**", "**/test/**", "**/__tests__/**", "**/spec/**", "test_*", "*_test.*", "*.test.*",
    "*.spec.*", "**/e2e/**", "**/cypress/**", "**/androidTest/**", "**/*Tests/**", "conftest.py", "tests.py",
    "*_tests.*", "*_unittest.*", "*_spec.rb", "*.e2e-spec.*", "*.e2e.*", "*.cy.*", "*[a-z0-9]Test.*",
    "*Tests.*",
)  # fmt: skip
"""Test files, as the globs of a scope. Stored scopes begin with the first eight, so add at the end."""

_TEST_FOLDER = re.compile(
    "|".join(translate(glob.removeprefix("**/").removesuffix("/**")) for glob in TEST_PATHS)
)
_TEST_FILE = re.compile("|".join(translate(glob) for glob in TEST_PATHS if "/" not in glob))
_TEST_AFFIX = re.compile(r"^test_|[._-](?:test|spec|unittest|cy|e2e)s?$|Tests?$|Spec$")
_SAMPLE = re.compile(r"(?i)(?:^|[/._-])(?:test(?:data)?|spec|fixture|mock|example|sample)s?(?:[/._-]|$)")

# These are narrow, because a wrong skip hides real code.
_LOCK_FILE = re.compile(
    r"[^/]+\.(?:lock|lockb|lockfile)|(?:package-lock|npm-shrinkwrap|packages\.lock)\.json|pnpm-lock\.yaml"
    r"|go\.(?:work\.)?sum|package\.resolved|\.terraform\.lock\.hcl|pylock\.(?:\w+\.)?toml|conda-lock\.yml"
)
_MINIFIED = re.compile(r"[.-]min\.(?:[mc]?js|css)$|\.bundle\.js$")
_GENERATED = re.compile(
    r"(?:_pb2(?:_grpc)?\.pyi?|\.pb(?:\.gw)?\.(?:go|cc|h|swift)|_(?:grpc_)?pb\.(?:js|d\.ts|rb)|\.(?:[mc]?js|css|ts)\.map"
    r"|\.(?:g|freezed)\.dart|\.(?:designer|g)\.cs|\.generated\.\w+|_generated\.(?:go|h|rs|ts)|\.gen\.(?:go|ts)|\.snap)$"
    r"|(?:^|/)(?:zz_generated[^/]*$|__generated__/|generated/|\.next/)|(?:^|/)dist/.*\.(?:[mc]?js|css)$"
)
# Deeper down, `vendor` is as often the shop's supplier as someone else's code.
_VENDORED = re.compile(
    r"^(?:vendor|pods)/|(?:^|/)(?:node_modules|bower_components|third[_-]?party|_vendor|vendored|site-packages"
    r"|\.venv|\.yarn|(?:static|assets|public|js|lib)/vendor|vendor/(?:bundle|[a-z]+\.(?:com|org|io|in)))/"
)
_BINARY = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|ico|icns|bmp|tiff?|psd|pdf|zip|gz|tgz|bz2|xz|zst|7z|tar|jar|war|whl|class|pyc"
    r"|exe|dll|so|dylib|a|o|bin|wasm|woff2?|ttf|otf|eot|mp[34]|mov|webm|wav|ogg|sqlite3?|db|parquet|onnx|npy|pkl"
    r"|docx?|xlsx?|pptx?)$"
)


def is_test(path: str) -> bool:
    """Whether `TEST_PATHS` match it."""
    *folders, name = path.split("/")
    return bool(_TEST_FILE.match(name)) or any(map(_TEST_FOLDER.match, folders))


def are_test_paths(globs: Sequence[str]) -> bool:
    """Whether a scope's globs are `TEST_PATHS`, as this release or an earlier one wrote them."""
    return len(globs) >= 8 and tuple(globs) == TEST_PATHS[: len(globs)]


def tested_stem(path: str) -> str | None:
    """For a test, the stem of the file that it seems to test."""
    return _TEST_AFFIX.sub("", PurePosixPath(path).stem, count=1) if is_test(path) else None


def is_sample(path: str) -> bool:
    """A test, or a file that only tests and examples use."""
    return is_test(path) or bool(_SAMPLE.search(path))


def has_binary_name(path: str) -> bool:
    return bool(_BINARY.search(path.lower()))


def skipped_by_name(path: str) -> str | None:
    """Why a file of this name holds nothing for a reviewer."""
    path = path[-1000:].lower()
    if _LOCK_FILE.fullmatch(path.rpartition("/")[2]):
        return "lock file"
    if _VENDORED.search(path):
        return "vendored code"
    if _MINIFIED.search(path):
        return "minified code"
    return "generated code" if _GENERATED.search(path) else None
