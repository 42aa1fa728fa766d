"""Recognise links to changes on the configured forges. No I/O."""

import ipaddress
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import quote, unquote, urlsplit

from bot.diffs.slack_text import unwrap
from bot.errors import Refused
from bot.forges import FORGES
from bot.forges.shapes import NUMBER, LinkShapes

_SHORT = re.compile(rf"(?P<repo>\w[\w./-]*+)(?P<sign>\W)(?P<pull>{NUMBER})", re.ASCII)
_WORD = re.compile(r"[^\s<>|\"`()\[\],;]++")
_REMOTE = re.compile(r"(?:(?:https?|ssh|git|git\+ssh)://[^/]+/|[^/:\\]{2,}:(?!//)/?)(.+?)(?:\.git)?/*")
_SCHEME = re.compile(r"^[a-z+]+://")
_BAD_REF = re.compile(r"[\s\x00-\x1f\\?*\[]|\.\.|(?:^|/)(?:\.|/|$)")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb", ".svg")
_SHAPES: dict[str, LinkShapes] = {name: import_module(f"bot.forges.{name}").SHAPES for name in FORGES}


@dataclass(frozen=True, slots=True)
class Link:
    forge: str
    """One of `FORGES`."""
    repo: str
    kind: str
    """pull, commit or compare"""
    ref: str
    url: str

    @property
    def label(self) -> str:
        if self.kind == "pull":
            return f"{self.repo}{_SHAPES[self.forge].sign}{self.ref}"
        return f"{self.repo}@{self.ref[:7] if self.kind == 'commit' else self.ref}"

    @property
    def repo_url(self) -> str:
        return (
            self.url.partition(f"/{self.repo}/{_SHAPES[self.forge].pages[self.kind]}/")[0] + f"/{self.repo}"
        )

    @property
    def head_ref(self) -> str | None:
        """Where the base repository keeps a pull request's head, also for a fork."""
        return _SHAPES[self.forge].head_ref.format(self.ref) if self.kind == "pull" else None

    def line_url(self, sha: str, path: str, line: int | None) -> str:
        shapes = _SHAPES[self.forge]
        url = f"{self.repo_url}/{shapes.pages['file']}/{quote(sha, safe='')}/{quote(path)}"
        # A rendered page has no line anchors.
        plain = shapes.source_query if path.lower().endswith(_RENDERED) else ""
        return f"{url}{plain}#L{line}" if line else url


def pull_link(forge: str, site: str, repo: str, number: object) -> Link:
    page = f"{site}/{repo.lower()}/{_SHAPES[forge].pages['pull']}/{number}"
    return Link(forge, repo.lower(), "pull", str(number), page)


def repo_of_remote(url: str) -> str | None:
    remote = _REMOTE.fullmatch(url.strip())
    return remote[1].lower() if remote and forges_for(remote[1]) else None


def forges_for(repo: str) -> list[str]:
    """The forges on which this can be a repository's name."""
    return [forge for forge, shapes in _SHAPES.items() if shapes.name.fullmatch(repo)]


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Sites:
    """The web addresses whose links may be followed."""

    def __init__(self, roots: Mapping[str, Sequence[str]], settings: Sequence[str]) -> None:
        """`roots` has the forges that are most likely meant first, and each one's usual address first."""
        self._roots = roots
        self._settings = settings

    def find(self, text: str) -> list[Link]:
        found: dict[tuple[str, ...], Link] = {}
        for word in _WORD.findall(unwrap(text)):
            if "/" in word and len(word) < 2000 and (link := self._match(word)):
                found.setdefault((link.forge, link.repo, link.kind, link.ref), link)
        return list(found.values())

    def parse(self, text: str) -> Link:
        if links := self.find(text):
            return links[0]
        words = [word for word in _WORD.findall(unwrap(text)) if "://" in word]
        address = _address(words[0]) if words else None
        if address and not any(address[0] == _host(root) for roots in self._roots.values() for root in roots):
            raise Refused(
                f"{address[0][:100]} is not a configured forge. "
                f"Send the diff itself, or have an admin point {' or '.join(self._settings)} at it."
            )
        raise Refused(
            "That link is not to a change. "
            "Send a link to a pull request, a merge request, a commit or a comparison (base...head)."
        )

    def repository(self, text: str) -> tuple[str, str | None]:
        """The name in a repository's name or address, and the forge if it is an address."""
        text = unwrap(text).strip().strip("<>").partition("|")[0]
        address = _address(text)
        for forge, roots in self._roots.items():
            for root in roots:
                folder = f"{urlsplit(root).path}/"
                if address and address[0] == _host(root) and address[1].startswith(folder):
                    name = address[1].removeprefix(folder).partition("/-/")[0].strip("/").removesuffix(".git")
                    if forge in forges_for(name):
                        return name.lower(), forge
        return text.lower(), None

    def of_remote(self, url: str) -> str | None:
        """The forge that a clone's remote is on. Over SSH the port differs, so it only settles a tie."""
        host = _address(url if url.startswith("http") else _SCHEME.sub("", url).partition(":")[0])
        able = forges_for(repo_of_remote(url) or "")
        homes = [(_host(root) or "", forge) for forge in able for root in self._roots[forge]]
        wanted = host[0] if host else ""
        near = [forge for home, forge in homes if home.partition(":")[0] == wanted.partition(":")[0]]
        return next((forge for home, forge in homes if home == wanted), next(iter(near), None))

    def _match(self, word: str) -> Link | None:
        word = word.lstrip("*_~'").rstrip(".:!?*_~'")
        if short := _SHORT.fullmatch(word):
            for forge, roots in self._roots.items():
                if roots and short["sign"] == _SHAPES[forge].sign and forge in forges_for(short["repo"]):
                    return _link(forge, roots[0], short["repo"], "pull", short["pull"])
        if not (address := _address(word)):
            return None
        for forge, roots in self._roots.items():
            for root in roots:
                folder = urlsplit(root).path
                if address[0] != _host(root) or not address[1].startswith(folder):
                    continue
                if match := _SHAPES[forge].change.fullmatch(address[1].removeprefix(folder)):
                    kind = next(kind for kind in ("pull", "commit", "compare") if match[kind])
                    return _link(forge, root, match["repo"], kind, match[kind])
        return None


def _address(word: str) -> tuple[str, str] | None:
    """The host, with any unusual port, and the path."""
    start = max(word.lower().find("http"), 0) if "://" in word else 0
    try:
        url = urlsplit(word[start:] if "://" in word else f"https://{word}")
        port = "" if url.port in (None, 80, 443) else f":{url.port}"
    except ValueError:
        return None
    if url.scheme not in ("http", "https") or not url.hostname:
        return None
    return url.hostname.removeprefix("www.") + port, url.path


def _host(root: str) -> str | None:
    address = _address(root)
    return address[0] if address else None


def _link(forge: str, root: str, repo: str, kind: str, ref: str) -> Link | None:
    repo = repo.lower().removesuffix(".git")
    if kind == "compare":
        ref = unquote(ref)
        if any(_BAD_REF.search(side) for side in ref.split("...", 1)):
            return None
    else:
        ref = str(int(ref)) if kind == "pull" else ref.lower()
    return Link(forge, repo, kind, ref, f"{root}/{repo}/{_SHAPES[forge].pages[kind]}/{quote(ref, safe='/:')}")
