"""Files with nothing in them for a reviewer. The rules are narrow: a wrong skip hides real code."""

import re

from bot.diffs.draft import DraftFile
from bot.diffs.languages import is_source, language_of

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
_MODES = {"120000": "symbolic link", "160000": "submodule"}
_SUBMODULE_LINE = re.compile(r"[-+]Subproject commit [0-9a-f]{40,64}(?:-dirty)?")


def has_binary_name(path: str) -> bool:
    return bool(_BINARY.search(path.lower()))


def skip_reason(file: DraftFile) -> str | None:
    reason = _reason(file)
    if file.change != "deleted":
        return reason
    # Removing code can break its callers, or take a safeguard away.
    is_code = file.hunks and not reason and is_source(language_of(file.path or ""))
    return None if is_code else "deleted"


def _reason(file: DraftFile) -> str | None:
    if file.mode in _MODES:
        return _MODES[file.mode]
    if len(file.hunks) == 1 and all(_SUBMODULE_LINE.fullmatch(str(line)) for line in file.hunks[0]):
        return "submodule"
    if file.binary or (not file.hunks and file.expects_hunks and has_binary_name(file.path or "")):
        return "binary"
    if reason := _by_name((file.path or "")[-1000:].lower()):
        return reason
    if file.hunks or file.expects_hunks or file.unreadable:
        return None
    if file.change in ("renamed", "copied"):
        return f"{file.change} without changes"
    if file.mode_changed:
        return "mode change only"
    if file.blobs:
        return "empty file" if file.change == "added" else "no net change"
    return None


def _by_name(path: str) -> str | None:
    if _LOCK_FILE.fullmatch(path.rpartition("/")[2]):
        return "lock file"
    if _VENDORED.search(path):
        return "vendored code"
    if _MINIFIED.search(path):
        return "minified code"
    return "generated code" if _GENERATED.search(path) else None
