"""Recognise links to changes on the configured forges. No I/O."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from bot.diffs.slack_text import unwrap
from bot.errors import Refused

_SEGMENT = r"(?!\.+(?:[/#!]|$))[A-Za-z0-9_.-]{1,255}"
_SHA = r"[0-9a-fA-F]{7,64}"
_TAIL = r"(?:\.diff|\.patch|/.*)?"
_GITHUB = re.compile(
    rf"/(?P<repo>{_SEGMENT}/{_SEGMENT})/(?:(?:commit|pull/\d+/(?:commits|changes))/(?P<commit>{_SHA})"
    rf"|pulls?/(?P<pull>[0-9]{{1,9}})|compare/(?P<compare>.+?)(?=(?:\.diff|\.patch|/)?$)){_TAIL}"
)
_GITLAB = re.compile(
    rf"/(?P<repo>{_SEGMENT}(?:/(?!-/){_SEGMENT}){{1,20}})(?:/-)?/(?:commit/(?P<commit>{_SHA})"
    rf"|merge_requests/(?P<pull>[0-9]{{1,9}})|compare/(?P<compare>.+?)(?=/?$)){_TAIL}"
)
_SHORT = re.compile(
    rf"(?P<github>[A-Za-z0-9][\w-]{{0,99}}/{_SEGMENT})#(?P<pull>[0-9]{{1,9}})"
    rf"|(?P<gitlab>{_SEGMENT}(?:/{_SEGMENT}){{1,20}})!(?P<merge>[0-9]{{1,9}})",
    re.ASCII,
)
_WORD = re.compile(r"[^\s<>|\"`()\[\],;]++")
_REMOTE = re.compile(r"(?:(?:https?|ssh|git|git\+ssh)://[^/]+/|[^/:\\]{2,}:(?!//)/?)(.+?)(?:\.git)?/*")
_REPO = re.compile(rf"{_SEGMENT}(?:/{_SEGMENT})+")
_BAD_REF = re.compile(r"[\s\x00-\x1f\\?*\[]|\.\.|(?:^|/)(?:\.|/|$)")
_RENDERED = (".md", ".markdown", ".mdx", ".rst", ".adoc", ".csv", ".tsv", ".ipynb", ".svg")
_PAGES = {
    "github": {"pull": "pull", "commit": "commit", "compare": "compare", "file": "blob"},
    "gitlab": {"pull": "-/merge_requests", "commit": "-/commit", "compare": "-/compare", "file": "-/blob"},
}
_HEAD_REFS = {"github": "refs/pull/{}/head", "gitlab": "refs/merge-requests/{}/head"}
_SIGNS = {"github": "#", "gitlab": "!"}


@dataclass(frozen=True, slots=True)
class Link:
    forge: str
    """github or gitlab"""
    repo: str
    kind: str
    """pull, commit or compare"""
    ref: str
    url: str

    @property
    def label(self) -> str:
        if self.kind == "pull":
            return f"{self.repo}{_SIGNS[self.forge]}{self.ref}"
        return f"{self.repo}@{self.ref[:7] if self.kind == 'commit' else self.ref}"

    @property
    def repo_url(self) -> str:
        return self.url.partition(f"/{self.repo}/{_PAGES[self.forge][self.kind]}/")[0] + f"/{self.repo}"

    @property
    def head_ref(self) -> str | None:
        """Where the base repository keeps a pull request's head, also for a fork."""
        return _HEAD_REFS[self.forge].format(self.ref) if self.kind == "pull" else None

    def line_url(self, sha: str, path: str, line: int | None) -> str:
        url = f"{self.repo_url}/{_PAGES[self.forge]['file']}/{quote(sha, safe='')}/{quote(path)}"
        # A rendered page has no line anchors.
        plain = "?plain=1" if path.lower().endswith(_RENDERED) else ""
        return f"{url}{plain}#L{line}" if line else url


def pull_link(forge: str, site: str, repo: str, number: object) -> Link:
    return Link(
        forge, repo.lower(), "pull", str(number), f"{site}/{repo.lower()}/{_PAGES[forge]['pull']}/{number}"
    )


def repo_of_remote(url: str) -> str | None:
    remote = _REMOTE.fullmatch(url.strip())
    return remote[1].lower() if remote and forges_for(remote[1]) else None


def forges_for(repo: str) -> list[str]:
    """The forges on which this can be a repository's name. Only GitLab nests groups."""
    return [] if not _REPO.fullmatch(repo) else ["gitlab"] if repo.count("/") > 1 else list(_PAGES)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Sites:
    """The web addresses whose links may be followed. The first of each forge is its usual one."""

    def __init__(self, github_api_url: str, gitlab_url: str) -> None:
        gitlab = [gitlab_url, "https://gitlab.com"] if is_loopback(gitlab_url) else [gitlab_url]
        self._roots = {"github": github_roots(github_api_url), "gitlab": gitlab}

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
                "Send the diff itself, or have an admin point GITHUB_API_URL or GITLAB_URL at it."
            )
        raise Refused(
            "That link is not to a change. "
            "Send a link to a pull request, a merge request, a commit or a comparison (base...head)."
        )

    def repository(self, text: str) -> tuple[str, list[str]]:
        """The name in a repository's name or address, and the forges that it may be on."""
        text = unwrap(text).strip().strip("<>").partition("|")[0]
        address = _address(text)
        for forge, roots in self._roots.items():
            for root in roots:
                folder = f"{urlsplit(root).path}/"
                if address and address[0] == _host(root) and address[1].startswith(folder):
                    name = address[1].removeprefix(folder).partition("/-/")[0].strip("/").removesuffix(".git")
                    return name.lower(), [forge] if forge in forges_for(name) else []
        return text.lower(), forges_for(text)

    def _match(self, word: str) -> Link | None:
        word = word.lstrip("*_~'").rstrip(".:!?*_~'")
        if short := _SHORT.fullmatch(word):
            forge = "github" if short["github"] else "gitlab"
            return _link(forge, self._roots[forge][0], short[forge], "pull", short["pull"] or short["merge"])
        if not (address := _address(word)):
            return None
        for forge, pattern in (("github", _GITHUB), ("gitlab", _GITLAB)):
            for root in self._roots[forge]:
                folder = urlsplit(root).path
                if address[0] != _host(root) or not address[1].startswith(folder):
                    continue
                if match := pattern.fullmatch(address[1].removeprefix(folder)):
                    kind = next(kind for kind in ("pull", "commit", "compare") if match[kind])
                    return _link(forge, root, match["repo"], kind, match[kind])
        return None


def github_roots(api_url: str) -> list[str]:
    api = urlsplit(api_url)
    host = api.netloc.rpartition("@")[2].lower()
    if host == "api.github.com" or (host.startswith("api.") and host.endswith(".ghe.com")):
        return [f"https://{host.removeprefix('api.')}"]
    own = f"{api.scheme}://{host}"
    # An Enterprise Server has repositories of its own: github.com's acme/pay is not its acme/pay.
    return [own] if api.path == "/api/v3" and not is_loopback(api_url) else ["https://github.com", own]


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
    return Link(forge, repo, kind, ref, f"{root}/{repo}/{_PAGES[forge][kind]}/{quote(ref, safe='/:')}")
