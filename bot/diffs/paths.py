"""File names as diff tools write them: quoted, prefixed, dated."""

import re

NO_FILE = "/dev/null"

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_QUOTED_PAIR = re.compile(rf'({_QUOTED}|[^"]+?) ({_QUOTED})|({_QUOTED}) (.+)')
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_ESCAPES = {b"a": b"\a", b"b": b"\b", b"t": b"\t", b"n": b"\n", b"v": b"\v", b"f": b"\f", b"r": b"\r"}
# Chat turns the tab before a label into spaces.
_LABEL = re.compile(
    r" (?:\d{4}-\d\d-\d\d[ T]\d\d:\d\d|(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun) [A-Z][a-z]{2} [ \d]\d "
    r"|\((?:revision \w+|working copy|nonexistent|date \d+|original)\))"
)
_NOT_A_NAME = re.compile(
    r"(?i)|[-ab]|before|after|old|new|original|modified|updated|expected|actual|/(?:dev|proc)/.*"
)
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_GIT_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")
_COPY_SUFFIXES = (".orig", ".old", ".bak", ".new", "~")


def unquote(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] == '"':
        raw = _ESCAPE.sub(_unescape, name[1:-1].encode())
        try:
            name = raw.decode()
        except UnicodeDecodeError:
            name = raw.decode("latin-1")
    return _CONTROL.sub("\ufffd", name)


def header_name(text: str) -> str:
    """The name on a `---` or `+++` line."""
    name = text.partition("\t")[0]
    if label := _LABEL.search(name):
        name = name[: label.start()]
    return unquote(name.strip())


def git_names(text: str) -> tuple[str, str] | None:
    """The two names after `diff --git`, which does not quote a name for its spaces."""
    text = text.strip()[:8200]
    if '"' in text and (pair := _QUOTED_PAIR.fullmatch(text)):
        return unquote(pair[1] or pair[3]), unquote(pair[2] or pair[4])
    spaces = [space.start() for space in re.finditer(" ", text)][:40]
    splits = [(unquote(text[:at]), unquote(text[at + 1 :])) for at in spaces]
    for old, new in splits:
        if old == new or ("/" in old and old.partition("/")[2] == new.partition("/")[2]):
            return old, new
    prefixed = [names for names in splits if names[1].startswith(_GIT_PREFIXES)]
    return prefixed[0] if prefixed else splits[0] if len(splits) == 1 else None


def path_of(old: str, new: str, *, from_git: bool) -> str | None:
    """The path in the repository. A first folder is a prefix only when the two sides disagree on it."""
    if not from_git:
        old, new = (name.replace("\\", "/").removeprefix("./") for name in (old, new))
    if NO_FILE in (old, new):
        name, prefixes = (new, ("b/", "w/")) if old == NO_FILE else (old, ("a/", "i/"))
        path = name[2:] if name.startswith(prefixes) else name
    else:
        path = _without_prefix(old, new)
    return None if not from_git and _NOT_A_NAME.fullmatch(path) else path or None


def _without_prefix(old: str, new: str) -> str:
    (old_root, _, old_rest), (new_root, _, new_rest) = old.partition("/"), new.partition("/")
    if old_root != new_root and new_rest:
        lettered = new.startswith(_GIT_PREFIXES) and old.startswith(_GIT_PREFIXES)
        if lettered or (old_rest == new_rest and new_root) or (not old and new_root == "b"):
            old, new = old_rest, new_rest
    return old if old and new.removeprefix(old) in _COPY_SUFFIXES else new


def _unescape(escape: re.Match[bytes]) -> bytes:
    code = escape[1]
    return bytes([int(code, 8)]) if len(code) == 3 else _ESCAPES.get(code, code)
