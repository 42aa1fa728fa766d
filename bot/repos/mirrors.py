"""Shallow bare copies of remote repositories: a cache that can be deleted at any time."""

import asyncio
import base64
import fcntl
import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

from bot.clock import Clock
from bot.repos.git import Git, GitFailed, RepositoryUnavailable, inherited
from bot.repos.tree import CommitTree

RETRY_TOO_LARGE = timedelta(days=7)
NO_ACCESS, SERVER_FAILED = "no access to it", "its server is failing"

_MAX_PACKS = 200
_SHA = re.compile(r"[0-9a-f]{40}")
_REF = re.compile(r"HEAD|refs/[^\s:*?\[\\^~\0]+")
_INCOMING = "refs/incoming"
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-gc", "--no-write-fetch-head")
# Git's own words are never passed on: they can quote the server, which has seen the token.
_REASONS = {
    r"(?:error:|HTTP) (?:5\d\d|429)": (SERVER_FAILED, "Try again later."),
    r"could not read Username|Authentication failed|error: 40[134]|repository '.*' not found": (
        NO_ACCESS, "Check that the token may read the repository's contents.",
    ),
    r"error: 30\d": ("its address redirects elsewhere", "Use the repository's current address."),
    r"couldn't find remote ref|not our ref|unadvertised object": ("the commit is no longer there", ""),
    r"No space left|quota exceeded": ("the disk is full", "Free some space in the data folder."),
    r"RPC failed": ("the download broke off", "Try again later."),
    r"unable to access": ("its server could not be reached", "Try again later."),
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class Remote:
    url: str
    """An http(s) clone URL with no credentials in it."""
    user: str = "x-access-token"
    token: str | None = field(default=None, repr=False)


class _OverCap(Exception):
    pass


class _Damaged(RepositoryUnavailable):
    """A failure that the server's answer does not explain."""


@dataclass(frozen=True)
class Mirrors:
    """Every failure is a `RepositoryUnavailable`. The caller decides who may read which repository."""

    folder: Path
    max_bytes: int = 500 * 2**20
    """For each repository, as git stores it."""
    max_age: timedelta = timedelta(days=14)
    """Since it was last used."""
    enabled: bool = True
    clock: Clock = field(default_factory=Clock)
    timeout: float = 120
    depth: int = 1
    """How many commits a fetch brings."""

    async def tree(self, remote: Remote, ref: str, sha: str) -> CommitTree:
        """The commit `sha`, which `ref` (such as `refs/pull/7/head`) is expected to point to."""
        if not _SHA.fullmatch(sha) or not _REF.fullmatch(ref):
            raise RepositoryUnavailable("the change names no valid commit")
        return await asyncio.to_thread(self._tree, remote, ref, sha)

    async def default_tree(self, remote: Remote) -> CommitTree:
        """The default branch as it is now, so this always asks the server."""
        return await asyncio.to_thread(self._tree, remote, "HEAD", None)

    def known_paths(self, repo: str) -> list[str]:
        """Its files as last fetched, or none if it has no mirror. This blocks, and asks no server."""
        for mirror in self.folder.absolute().glob(f"{_readable(repo)}-{'?' * 16}.git"):
            with suppress(RepositoryUnavailable):
                if sha := _git(mirror).commit(_INCOMING):
                    return list(CommitTree(_git(mirror), sha).paths())
        return []

    def prune(self) -> int:
        """Removes mirrors that went unused for too long, or all if mirrors are off. Runs after each fetch."""
        removed = 0
        for lock in sorted(self.folder.glob("*.lock")):
            mirror = lock.with_suffix(".git")
            with suppress(RepositoryUnavailable, OSError), _locked(lock, wait=0):
                if mirror.exists() and (not self.enabled or self._age(lock) > self.max_age):
                    _remove(mirror)
                    removed += 1
                shutil.rmtree(lock.with_suffix(".old"), ignore_errors=True)
        return removed

    def _tree(self, remote: Remote, ref: str, sha: str | None) -> CommitTree:
        if not self.enabled:
            raise RepositoryUnavailable("mirrors are turned off")
        if not shutil.which("git"):
            raise RepositoryUnavailable("git is not installed", "Install git 2.32 or later.")
        mirror = self.folder.absolute() / f"{_name(remote.url)}.git"
        git, lock = _git(mirror), mirror.with_suffix(".lock")
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._stamp(lock)
            if sha and _has(git, sha):
                return CommitTree(git, sha)
            with _locked(lock, self.timeout) as descriptor:
                if not (sha and _has(git, sha)):
                    # If this process is killed, git keeps the lock until it has stopped writing.
                    sha = self._fetch_within_cap(replace(git, pass_fds=[descriptor]), remote, ref, sha)
            self.prune()
        except OSError as error:
            raise RepositoryUnavailable(f"its mirror could not be written ({error.strerror})") from None
        return CommitTree(git, sha)

    def _fetch_within_cap(self, git: Git, remote: Remote, ref: str, sha: str | None) -> str:
        marker = git.folder.with_suffix(".large")
        too_large = RepositoryUnavailable(
            f"it is larger than the {self.max_bytes / 2**20:g} MB allowed for a mirror",
            "Raise the limit, or work in a clone.",
        )
        with suppress(FileNotFoundError, ValueError):
            if int(marker.read_text()) >= self.max_bytes and self._age(marker) < RETRY_TOO_LARGE:
                raise too_large
        if git.folder.exists():
            # Earlier commits may be what fills it, or a crash may have damaged it. A new mirror settles both.
            with suppress(_OverCap, _Damaged, GitFailed):
                if len(list(git.folder.glob("objects/pack/*.pack"))) < _MAX_PACKS:
                    return self._fetch(git, remote, ref, sha)
            _remove(git.folder)
        git.folder.mkdir()
        try:
            git.run("init", "--quiet", "--bare", "--template=")
            return self._fetch(git, remote, ref, sha)
        except _OverCap:
            _remove(git.folder)
            marker.write_text(str(self.max_bytes))
            self._stamp(marker)
            raise too_large from None

    def _fetch(self, git: Git, remote: Remote, ref: str, sha: str | None) -> str:
        try:
            fetched = self._download(git, remote, ref)
        except RepositoryUnavailable as error:
            if not sha or error.reason != "the commit is no longer there":
                raise
            fetched = None
        # After a newer push, or once a closed request's ref is gone, most servers still give it by its id.
        if sha and fetched != sha:
            fetched = self._download(git, remote, sha)
        if fetched is None or fetched != (sha or fetched):
            raise RepositoryUnavailable("the commit is no longer there")
        git.run("update-ref", f"refs/commits/{fetched}", fetched)
        return fetched

    def _download(self, git: Git, remote: Remote, source: str) -> str | None:
        for pattern in ("*.lock", "refs/**/*.lock", "objects/pack/tmp_*", "objects/pack/*.keep"):
            for leftover in git.folder.glob(pattern):
                leftover.unlink()
        # The download is one pack file, so the kernel can enforce the cap, even if this process dies.
        limits = f'ulimit -c 0; ulimit -f {self.max_bytes // 512 + 1}; exec "$@"'
        online = replace(
            git, env={**git.env, **_access(remote)}, timeout=self.timeout, launcher=("sh", "-c", limits, "sh")
        )
        failure = None
        try:
            online.run(*_FETCH, f"--depth={self.depth}", "--", remote.url, f"+{source}:{_INCOMING}")
        except GitFailed as error:
            failure = _explained(error.stderr)
        if sum(file.stat().st_size for file in git.folder.glob("objects/pack/*")) > self.max_bytes:
            raise _OverCap
        if failure:
            raise failure
        return git.commit(_INCOMING)

    def _stamp(self, file: Path) -> None:
        now = self.clock.now().timestamp()
        os.close(os.open(file, os.O_CREAT | os.O_WRONLY, 0o600))
        os.utime(file, (now, now))

    def _age(self, file: Path) -> timedelta:
        return timedelta(seconds=self.clock.now().timestamp() - file.stat().st_mtime)


def _name(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and "@" not in parts.netloc
            and url.isprintable()
        ):
            return f"{_readable(parts.path)}-{hashlib.sha256(url.encode()).hexdigest()[:16]}"
    raise RepositoryUnavailable("its address is not a plain http(s) URL")


def _readable(path: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", path.lower().removesuffix(".git")).strip("-")[-60:]


def _git(mirror: Path) -> Git:
    """The account's own git config and .netrc do not apply."""
    env = inherited("GIT_SSL_CA", "GIT_EXEC_PATH") | {
        "GIT_DIR": str(mirror),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "HOME": str(mirror),
    }
    env.pop("SSH_ASKPASS", None)
    if certificates := env.get("SSL_CERT_FILE"):
        env.setdefault("GIT_SSL_CAINFO", certificates)
    return Git(mirror, env)


def _access(remote: Remote) -> dict[str, str]:
    """Config in the environment reaches neither the disk nor the process list."""
    config = {
        # After a redirect git would send the token on to the new host.
        "http.followRedirects": "false",
        "http.lowSpeedLimit": "1",
        "http.lowSpeedTime": "60",
        "fetch.unpackLimit": "1",
    }
    if remote.token:
        credentials = base64.b64encode(f"{remote.user}:{remote.token}".encode()).decode()
        config[f"http.{remote.url}.extraHeader"] = f"Authorization: Basic {credentials}"
    env = {"GIT_ALLOW_PROTOCOL": urlsplit(remote.url).scheme, "GIT_CONFIG_COUNT": str(len(config))}
    for number, (key, value) in enumerate(config.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return env


def _explained(stderr: str) -> RepositoryUnavailable:
    for pattern, (reason, next_step) in _REASONS.items():
        if re.search(pattern, stderr):
            return RepositoryUnavailable(reason, next_step)
    return _Damaged("it could not be fetched", "Try again later.")


def _has(git: Git, sha: str) -> bool:
    """The ref is written last, so a commit that was cut off halfway does not count."""
    try:
        return git.commit(f"refs/commits/{sha}") == sha
    except RepositoryUnavailable:
        return False


def _remove(mirror: Path) -> None:
    """Renamed first, so that nobody finds half a mirror."""
    old = mirror.with_suffix(".old")
    shutil.rmtree(old, ignore_errors=True)
    shutil.rmtree(mirror.rename(old), ignore_errors=True)


@contextmanager
def _locked(file: Path, wait: float) -> Iterator[int]:
    deadline = time.monotonic() + wait
    with file.open("ab") as stream:
        while True:
            try:
                fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise RepositoryUnavailable("it is still being fetched", "Try again later.") from None
                time.sleep(0.05)
        yield stream.fileno()
