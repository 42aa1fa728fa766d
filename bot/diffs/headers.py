"""What the lines above a file's hunks say about it."""

import re
from dataclasses import dataclass, field

from bot.diffs.draft import DraftFile
from bot.text import decode, without_controls

# File names as diff tools write them: quoted, prefixed, dated.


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
_GIT_PREFIXES = ("a/", "b/", "c/", "i/", "o/", "w/", "1/", "2/")
_COPY_SUFFIXES = (".orig", ".old", ".bak", ".new", "~")


def unquote(name: str) -> str:
    if len(name) > 1 and name[0] == name[-1] == '"':
        name = decode(_ESCAPE.sub(_unescape, name[1:-1].encode()))
    return without_controls(name, "\ufffd").replace("\n", "\ufffd")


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


_FIELD = re.compile(
    r"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index) (.+)"
    r"|index ([0-9a-f,]++)\.\.([0-9a-f]++)(?: (\d{6}))?"
)
_BINARY = re.compile(r"Binary files? .*(?:differ|has changed)|GIT binary patch|Cannot display: .*")
_BINARY_PAIR = re.compile(r"Binary files (.{1,1000}?) and (.{1,1000}) differ")
_ONLY_IN = re.compile(r"Only in (.{1,1000}?): (.+)")
_SUBMODULE = re.compile(r"Submodule (\S+) ")
_NEVER_EXISTED = re.compile(
    r"\s(?:1970-01-01|1969-12-31|Thu Jan +0?1 .{8} 1970|\(nonexistent\)|\(revision 0\))"
)
_ONE_SIDE = "it is on one side only, and the diff leaves it out; use `diff -ruN`"
_EMPTY_BLOBS = ("e69de29", "473a0f4")


def lone_file(line: str) -> DraftFile | None:
    """A file that a diff mentions in one line, without showing it."""
    if pair := _BINARY_PAIR.fullmatch(line):
        return DraftFile(path_of(unquote(pair[1]), unquote(pair[2]), from_git=False), binary=True)
    if only := _ONLY_IN.fullmatch(line):
        path = unquote(f"{only[1].rstrip('/')}/{only[2]}").removeprefix("./")
        return DraftFile(path, unreadable=_ONE_SIDE)
    if submodule := _SUBMODULE.match(line):
        return DraftFile(unquote(submodule[1]), mode="160000")
    return None


@dataclass(slots=True)
class FileHeader:
    names: tuple[str, str] | None = None
    """From the `---` and `+++` lines."""
    _opening: tuple[str, str] | None = None
    _from_git: bool = False
    _draft: DraftFile = field(default_factory=DraftFile)

    @classmethod
    def opened_by(cls, line: str) -> "FileHeader":
        if line.startswith("diff --git "):
            return cls(_opening=git_names(line[11:]), _from_git=True)
        for start in ("diff --cc ", "diff --combined ", "Index: "):
            if line.startswith(start):
                name = unquote(line.removeprefix(start))
                return cls(_opening=(name, name), _from_git=start != "Index: ")
        return cls()

    def take_names(self, old: str, new: str) -> None:
        self.names = header_name(old), header_name(new)
        self._draft.expects_hunks = True
        if self.names[0] == NO_FILE or _NEVER_EXISTED.search(old):
            self._draft.change = "added"
        elif self.names[1] == NO_FILE or _NEVER_EXISTED.search(new):
            self._draft.change = "deleted"

    def take(self, line: str) -> bool:
        """Note a line of the header; False if it is not one."""
        draft = self._draft
        if self.names:
            return False
        if _BINARY.fullmatch(line):
            draft.binary = bool(self._opening) or not _BINARY_PAIR.fullmatch(line)
            return draft.binary
        if line.startswith("diff -") and self._opening and not self._from_git:
            # Subversion, CVS and JetBrains put an Index line above the command.
            if line.startswith("diff --git "):
                self._opening, self._from_git = git_names(line[11:]), True
            return True
        if not (match := _FIELD.fullmatch(line)):
            return False
        if match[3]:
            draft.blobs, draft.mode = (match[3], match[4]), match[5] or draft.mode
            draft.expects_hunks = match[3] != match[4] and not match[4].startswith(_EMPTY_BLOBS)
        else:
            self._take_field(match[1], match[2])
        return True

    def _take_field(self, name: str, value: str) -> None:
        draft = self._draft
        match name.split():
            case ["new", "file", _]:
                draft.change, draft.mode = "added", value
            case ["deleted", *_]:
                draft.change, draft.mode = "deleted", value
            case ["new", "mode"]:
                draft.mode, draft.mode_changed = value, True
            case [verb, "from"]:
                draft.change, draft.old_path = "renamed" if verb == "rename" else "copied", unquote(value)
            case [_, "to"]:
                draft.path = unquote(value)
            case ["similarity", _]:
                draft.expects_hunks = value != "100%"

    def file(self, commit: int) -> DraftFile:
        draft = self._draft
        draft.commit = commit
        # With one side missing, only the opening line can show whether the other has a prefix.
        names = self.names if self.names and not (self._opening and NO_FILE in self.names) else self._opening
        if not draft.path and names:
            draft.path = path_of(*names, from_git=self._from_git)
        return draft
