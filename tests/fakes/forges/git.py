"""Real git: scratch repositories, their diffs, and `git http-backend`."""

import asyncio
import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from aiohttp import web

_ENVIRONMENT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}


class Repository:
    """A scratch git repository. A tree is a dict from path to text or bytes."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self._commits = 0
        self.git("init", "-q", "--template=", "-b", "main")

    def git(self, *arguments, stdin=None):
        command = ["git", "-C", str(self.folder), *arguments]
        return subprocess.run(command, input=stdin, env=_ENVIRONMENT, capture_output=True, check=True).stdout

    def commit(self, *trees):
        """Add one commit to main for each tree."""
        script = b""
        for index, tree in enumerate(trees):
            self._commits += 1
            when = 1_700_000_000 + self._commits
            script += f"commit refs/heads/main\ncommitter Dev <dev@example.invalid> {when} +0000\n".encode()
            script += _data(f"Change {self._commits}\n\n- a reason\n")
            if index == 0 and self._commits > 1:
                script += b"from refs/heads/main^0\n"
            script += b"deleteall\n"
            for path, content in tree.items():
                script += f"M 100644 inline {path}\n".encode() + _data(content)
        self.git("fast-import", "--quiet", stdin=script)


def _data(content):
    content = content.encode() if isinstance(content, str) else content
    return b"data %d\n%s\n" % (len(content), content)


@dataclass
class ChangedFile:
    status: str
    old_path: str
    path: str
    blob: str
    patch: str
    binary: bool

    def count(self, mark):
        return sum(line.startswith(mark) for line in self.patch.split("\n"))

    @cached_property
    def hunks(self):
        """For each hunk: its text, and each line's old and new number, or None on the side that lacks it."""
        hunks = []
        for text in re.split(r"^(?=@@ )", self.patch, flags=re.M)[1:]:
            old, new = map(int, re.match(r"@@ -(\d+)\S* \+(\d+)", text).groups())
            pairs = []
            for mark in re.findall(r"\n([-+ ])", text):
                pairs.append((None if mark == "+" else old, None if mark == "-" else new))
                old, new = old + (mark != "+"), new + (mark != "-")
            hunks.append((text, pairs))
        return hunks

    def hunk_at(self, side, line):
        found = (text for text, pairs in self.hunks if line in [pair[side == "new"] for pair in pairs])
        return next(found, None) if line else None


class HostedRepository(Repository):
    def __init__(self, folder):
        super().__init__(folder)
        self.trees = {}
        """By commit."""

    def write(self, ref, tree, parent, message, merged=None):
        """Point `ref` at a new commit, whatever it held before. `merged` is a second parent."""
        self._commits += 1
        script = f"reset {ref}\ncommit {ref}\nmark :1\n".encode()
        script += f"committer Dev <dev@example.invalid> {1_700_000_000 + self._commits} +0000\n".encode()
        script += _data(message) + (f"from {parent}\n".encode() if parent else b"")
        script += (f"merge {merged}\n".encode() if merged else b"") + b"deleteall\n"
        files = (f"M 100644 inline {path}\n".encode() + _data(content) for path, content in tree.items())
        script += b"".join(files) + b"\nget-mark :1\n"
        sha = self.git("fast-import", "--quiet", "--force", stdin=script).decode().strip()
        self.trees[sha] = dict(tree)
        return sha

    def merge_base(self, one, other):
        return self.git("merge-base", one, other).decode().strip()

    def merged(self, ancestor, ours, theirs):
        """The tree with the edits of both sides. In a conflict ours win."""
        tree = {}
        for path in ours | theirs:
            mine, old, other = sides = [side.get(path) for side in (ours, ancestor, theirs)]
            if mine == old:
                tree[path] = other
            elif other in (old, mine) or None in sides:
                tree[path] = mine
            else:
                for name, text in zip("abc", sides, strict=True):
                    (self.folder / name).write_text(text)
                tree[path] = self.git("merge-file", "-p", "--ours", *"abc").decode()
        return {path: text for path, text in tree.items() if text is not None}

    def compare(self, base, head):
        diff = self.git("diff", "-M", base, head)
        fields = iter(self.git("diff", "-M", "--raw", "-z", "--no-abbrev", base, head).split(b"\0"))
        files = []
        for section in re.split(r"^diff --git ", diff.decode(errors="replace"), flags=re.M)[1:]:
            *_, blob, status = next(fields).decode().split()
            old_path = next(fields).decode()
            path = next(fields).decode() if status[0] == "R" else old_path
            _, at, hunks = section.partition("\n@@")
            binary = not at and "\nBinary files " in section
            files.append(ChangedFile(status[0], old_path, path, blob, "@@" + hunks if at else "", binary))
        return diff, files

    async def serve(self, request, path):
        settings = {"GIT_CONFIG_COUNT": "2", "GIT_CONFIG_VALUE_0": "true", "GIT_CONFIG_VALUE_1": "true"}
        settings |= {"GIT_CONFIG_KEY_0": "uploadpack.allowFilter"}
        settings |= {"GIT_CONFIG_KEY_1": "uploadpack.allowAnySHA1InWant"}
        cgi = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
            "PATH_INFO": f"/.git{path}",
            "REQUEST_METHOD": request.method,
            "QUERY_STRING": request.query_string,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
        }
        done = await asyncio.to_thread(
            subprocess.run,
            ["git", "http-backend"],
            input=await request.read(),
            env=_ENVIRONMENT | settings | cgi,
            capture_output=True,
        )
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return web.Response(status=int(headers.pop("Status", "200")[:3]), headers=headers, body=body)
