"""What people do on a forge, for tests to act out. In `files`, None deletes a path."""

import itertools
import tempfile
from datetime import UTC, datetime
from difflib import SequenceMatcher
from pathlib import Path

from tests.fakes.forges.git import HostedRepository
from tests.fakes.forges.records import FakeAccount, FakeChange, FakeComment, FakePull, FakeRepo


class People:
    login = "precedent"
    """Whose the token is."""

    def __init__(self, clock):
        self.clock = clock
        self.repos = {}
        self.accounts = {}
        self._moved = {}
        self._ids = itertools.count(1001)
        self._folder = tempfile.TemporaryDirectory(prefix="forge-")

    def now(self):
        return self.clock.now() if self.clock else datetime.now(UTC)

    def account(self, login, *, bot=False):
        if login not in self.accounts:
            self.accounts[login] = FakeAccount(next(self._ids), login, bot or login.endswith("[bot]"))
        return self.accounts[login]

    def repo(self, name):
        """A new one is public and empty, and the token's owner may write to it."""
        if name not in self.repos:
            number = next(self._ids)
            (folder := Path(self._folder.name, str(number))).mkdir()
            self.repos[name] = FakeRepo(number, name, HostedRepository(folder), roles={self.login: "write"})
        return self.repos[name]

    def rename(self, old, new):
        self.repos[new] = self.repos.pop(old)
        self.repos[new].name = new
        self._moved[old] = new

    def reuse_name(self, old):
        """A new repository takes the name, which then no longer redirects."""
        del self._moved[old]
        self.repo(old)

    def set_role(self, repo, login, role):
        """admin, maintain, write, triage or read. Whoever has none is an outsider."""
        self.repo(repo).roles[self.account(login).login] = role

    def set_files(self, repo, files, *, private=None, branch=None):
        """Commit this whole tree to the default branch, and return the commit's id."""
        known = self.repo(repo)
        known.private = known.private if private is None else private
        if branch:
            known.branch = branch
            known.git.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        known.files = dict(files)
        known.head = known.git.write(f"refs/heads/{known.branch}", files, known.head, "Update files")
        return known.head

    def commit_to(self, repo, branch, files):
        """Commit these edits to a branch. A new one starts from the default branch."""
        known = self.repo(repo)
        if branch in (None, known.branch):
            return self.set_files(repo, _edited(known.files, files))
        parent = known.branches.get(branch, known.head)
        tree = _edited(known.git.trees[parent], files)
        known.branches[branch] = known.git.write(f"refs/heads/{branch}", tree, parent, "Update files")
        return known.branches[branch]

    def files(self, repo, branch):
        known = self.repos[repo]
        return known.git.trees[known.tip(branch)]

    def proposals(self, repo):
        """The number and description of each open pull request of the token's owner."""
        pulls = self.repos[repo].pulls.values()
        return [(p.number, p.body) for p in pulls if p.author.login == self.login and p.state == "open"]

    def file_at(self, known, ref, path):
        sha = known.head if ref == known.branch else known.branches.get(ref, ref)
        return known.git.trees.get(sha, {}).get(path)

    def commit_through_api(self, known, branch, path, content):
        sha = self.commit_to(known.name, branch, {path: content})
        for pull in known.pulls.values():
            if (pull.branch, pull.state) == (branch, "open"):
                self._follow_branch(known, pull)
        return sha

    def open_through_api(self, known, user, branch, **details):
        """None if that branch has one open already."""
        if any((pull.branch, pull.state) == (branch, "open") for pull in known.pulls.values()):
            return None
        number = max(known.pulls, default=0) + 1
        known.pulls[number] = FakePull(number, user, self.now(), self.now(), branch=branch, **details)
        self._follow_branch(known, known.pulls[number])
        return known.pulls[number]

    def _follow_branch(self, known, pull):
        known.git.git("update-ref", self.pull_ref.format(pull.number), known.branches[pull.branch])
        self._add_version(known, pull, self._compared(known, known.head, known.branches[pull.branch]))
        self._touch(pull)

    def set_paths(self, repo, paths):
        """The files on the default branch. They start as the `before` of the first change."""
        self.set_files(repo, dict.fromkeys(paths, ""))

    def pull(self, repo, number):
        return self.repos[repo].pulls[number]

    def sha(self, repo, number):
        return self.pull(repo, number).change.sha

    def open_pull(self, repo, number, files, **details):
        """Propose these edits to the default branch, or to `base`. `details` are those of `set_pull`.

        To stack it on another pull request, give `base=forge.pull(repo, other).branch`.
        """
        known = self.repo(repo)
        before = known.git.trees.get(known.tip(details.get("base")), {})
        return self.set_pull(repo, number, before=before, after=_edited(before, files), **details)

    def push(self, repo, number, files, *, force=False, message=None):
        """Add a commit with these edits. With `force` it replaces the earlier commits. Returns its id."""
        change = self.pull(repo, number).change
        after = _edited(change.after, files)
        self.set_pull(repo, number, before=change.before, after=after, force=force, message=message)
        return self.sha(repo, number)

    def rebase(self, repo, number):
        """Force-push its edits as one commit on top of its base branch. Returns the commit's id."""
        return self._take_base(repo, number, is_merge=False)

    def merge_base_in(self, repo, number):
        """Push a merge of its base branch, as "Update branch" does. Returns the commit's id."""
        return self._take_base(repo, number, is_merge=True)

    def retarget(self, repo, number, base):
        """The head stays, and the diff is now from where it left that branch."""
        known, pull = self.repos[repo], self.pull(repo, number)
        self._add_version(known, pull, self._compared(known, known.tip(base), pull.change.sha))
        self.update_pull(repo, number, base=base)

    def set_pull(
        self, repo, number, *, before=None, after, author="ada", message=None, force=False, omit=(), **details
    ):
        """Open it with whole trees, or push to it. `omit` names the files whose patch the forge leaves out.

        `details` are `private`, and those of `update_pull`.
        """
        before = before or {}
        known = self._started(repo, before, details.pop("private", None))
        if number not in known.pulls:
            known.pulls[number] = FakePull(number, self.account(author), self.now(), self.now())
            known.pulls[number].branch = details.pop("branch", f"change-{number}")
        pull = known.pulls[number]
        pull.base = details.pop("base", pull.base)
        last = pull.change if pull.versions and pull.change.before == before and not force else None
        if not (last and last.after == after):
            message = message or details.get("title") or pull.title
            ref = self.pull_ref.format(number)
            self._add_version(known, pull, self._change(known, ref, before, after, message, last, pull))
        pull.change.omit = tuple(omit)
        self.update_pull(repo, number, **details)
        return self.page(repo, "pull", number)

    def update_pull(self, repo, number, **details):
        """Set `title`, `body`, `draft`, `labels`, `fork`, `locked` or `state` (open or closed)."""
        pull = self.pull(repo, number)
        for name, value in details.items():
            getattr(pull, name)
            setattr(pull, name, value)
        self._touch(pull)

    def merge(self, repo, number):
        """As a squash."""
        known, pull = self.repos[repo], self.pull(repo, number)
        base = known.git.trees[known.tip(pull.base)]
        tree = known.git.merged(pull.change.before, pull.change.after, base)
        self.commit_to(repo, pull.base, dict.fromkeys(base) | tree)
        self.update_pull(repo, number, state="merged")

    def set_commit(self, repo, **change):
        return self.page(repo, "commit", self._set_change(repo, None, **change).sha)

    def set_compare(self, repo, span, **change):
        self._set_change(repo, span, **change)
        return self.page(repo, "compare", span)

    def comment(self, repo, number, body, *, author="grace", **place):
        """With `path` and `line`, and maybe `side="old"` or `start_line`, it starts a thread on the diff."""
        pull = self.pull(repo, number)
        if place:
            assert pull.change.file(place["path"]).hunk_at(place.get("side", "new"), place["line"])
        return self._add_comment(pull, self.account(author), body, change=pull.change, **place)

    def reply(self, comment, body, *, author="grace"):
        return self._add_comment(comment.pull, self.account(author), body, parent=comment.first)

    def edit(self, comment, body):
        comment.body, comment.updated_at, comment.turn = body, self.now(), next(self._ids)
        self._commented(comment.pull)

    def delete(self, comment):
        comment.pull.comments.remove(comment)

    def resolve(self, comment, *, by="grace"):
        """With `by=None` the thread opens again."""
        comment.first.resolved_by = by and self.account(by)

    def comments(self, repo, number, *, by=None):
        return [comment for comment in self.pull(repo, number).comments if by in (None, comment.author.login)]

    def status(self, repo, sha):
        """The commit's latest status as it was sent, or None."""
        return next((status for status in reversed(self.repos[repo].statuses) if status["sha"] == sha), None)

    def _add_comment(self, pull, author, body, **details):
        number = next(self._ids)
        pull.comments.append(
            FakeComment(number, pull, author, body, self.now(), self.now(), number, **details)
        )
        self._commented(pull)
        return pull.comments[-1]

    def _commented(self, pull):
        self._touch(pull)

    def _touch(self, pull):
        pull.updated_at, pull.turn = self.now(), next(self._ids)

    def _started(self, repo, files, private):
        known = self.repo(repo)
        known.private = known.private if private is None else private
        if not known.head:
            self.set_files(repo, files)
        return known

    def _set_change(
        self, repo, span, *, before=None, after, title="A change", body=None, private=None, omit=()
    ):
        known = self._started(repo, before or {}, private)
        ref = f"refs/heads/{span.rpartition('...')[2].replace(':', '/') if span else next(self._ids)}"
        change = self._change(known, ref, before or {}, after, f"{title}\n\n{body or ''}".strip())
        change.omit = tuple(omit)
        known.changes[span or change.sha] = change
        if span:
            known.changes[f"{span.rpartition('...')[0]}...{change.sha}"] = change
        return change

    def _take_base(self, repo, number, *, is_merge):
        known, pull = self.repos[repo], self.pull(repo, number)
        change, tip = pull.change, known.tip(pull.base)
        tree = known.git.merged(change.before, change.after, known.git.trees[tip])
        parents = (change.sha, "Merge the base", tip) if is_merge else (tip, pull.title)
        sha = known.git.write(self.pull_ref.format(number), tree, *parents)
        self._add_version(known, pull, self._compared(known, tip, sha))
        self._touch(pull)
        return sha

    def _compared(self, repo, tip, sha):
        base = repo.git.merge_base(tip, sha)
        log = repo.git.git("log", "--reverse", "--format=%H %s", f"{base}..{sha}").decode()
        commits = [tuple(line.split(" ", 1)) for line in log.splitlines()]
        trees = repo.git.trees[base], repo.git.trees[sha]
        return FakeChange(base, sha, *trees, commits, *repo.git.compare(base, sha), self.now())

    def _add_version(self, repo, pull, change):
        pull.versions.append(change)
        repo.branches[pull.branch] = change.sha
        for comment in pull.comments:
            _follow_line(comment, pull)

    def _change(self, repo, ref, before, after, message, last=None, pull=None):
        tip = repo.tip(pull and pull.base)
        if last:
            base = last.base
        elif pull and pull.versions and pull.change.before == before:
            base = pull.change.base
        else:
            base = tip if before == repo.git.trees[tip] else repo.git.write(ref, before, tip, "Base")
        sha = repo.git.write(ref, after, last.sha if last else base, message)
        commits = [*(last.commits if last else ()), (sha, message)]
        trees = dict(before), dict(after)
        return FakeChange(base, sha, *trees, commits, *repo.git.compare(base, sha), self.now())


def _edited(tree, files):
    return {path: content for path, content in (tree | files).items() if content is not None}


def _follow_line(comment, pull):
    """After a push, a comment moves with its line, or stays behind if the line changed."""
    if not comment.path or comment.change is not pull.versions[-2]:
        return
    if comment.side == "old":
        file = pull.change.file(comment.path)
        if file and file.hunk_at("old", comment.line):
            comment.change = pull.change
        return
    old, new = (change.after.get(comment.path, "").split("\n") for change in pull.versions[-2:])
    for start, target, size in SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks():
        if start < (comment.start_line or comment.line) and comment.line <= start + size:
            comment.line += target - start
            comment.start_line = comment.start_line and comment.start_line + target - start
            comment.change = pull.change
            return
