import os
import sys
from pathlib import Path

import pytest

from bot.diffs.read import read_diff
from bot.errors import Refused
from bot.repos.clone import Clone
from bot.repos.git import RepositoryUnavailable
from tests.repos.scratch import TOKEN, Scratch, files_of, paths_of

pytestmark = pytest.mark.slow


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path / "repo", {"app/a.py": "one = 1\n\ntwo = 2\n", "b.py": "b = 1\n"})


def copy_of(repo, *options):
    repo.git("clone", "-q", *options, repo.folder.as_uri(), "../copy")
    return Scratch(repo.folder.parent / "copy")


def branch_off(repo):
    repo.git("branch", "work")
    repo.commit({"b.py": "b = 2\n"}, "Move main on")
    repo.git("checkout", "-q", "work")
    repo.commit({"c.py": "c = 1\n"}, f"Add c\n\nUse {TOKEN}")
    return repo.commit({"c.py": "c = 2\n"}, "Correct c")


def test_ranges_mean_what_they_mean_to_git_diff(repo):
    head = branch_off(repo)
    repo.git("tag", "-a", "-m", "One", "v1")
    change = repo.clone().between("main...v1")
    assert (paths_of(change), change.sha, change.tree.read("c.py")) == (["c.py"], head, "c = 2\n")
    assert [message.split("\n")[0] for message in change.messages] == ["Add c", "Correct c"]
    assert TOKEN not in change.messages[0]
    assert paths_of(repo.clone().between("main..")) == ["b.py", "c.py"]
    assert repo.clone().between("HEAD..HEAD").empty


@pytest.mark.parametrize("bad", ["nope", "--output=x", "HEAD:b.py", "@{upstream}", "^HEAD", "a\0b", "HEAD~9"])
def test_a_bad_revision_is_named(repo, bad):
    with pytest.raises(Refused, match=r"has no commit .* Check the spelling"):
        repo.clone().between(f"{bad}..HEAD")


def test_a_shallow_clone_is_told_how_to_get_its_history(repo):
    branch_off(repo)
    clone = copy_of(repo, "--depth=1", "--no-single-branch").clone()
    for revisions in ("origin/main...HEAD", "HEAD~1..HEAD"):
        with pytest.raises(Refused, match="--unshallow"):
            clone.between(revisions)
    assert paths_of(clone.between("origin/main..HEAD")) == ["b.py", "c.py"]


def test_a_partial_clone_is_not_made_to_fetch(repo):
    branch_off(repo)
    repo.git("config", "uploadpack.allowFilter", "true")
    with pytest.raises(RepositoryUnavailable, match="partial clone"):
        copy_of(repo, "--filter=blob:none").clone().between("HEAD~1..HEAD")


def test_no_clone_and_no_git_are_told_apart(tmp_path, repo, monkeypatch):
    with pytest.raises(Refused, match="not in a git clone"):
        Clone.open(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RepositoryUnavailable, match="git is not installed"):
        repo.clone()
    assert Clone.find(repo.folder) is None


def test_staged_is_the_whole_index_from_any_folder(repo):
    assert repo.clone().staged().empty
    repo.stage({"b.py": "b = 2\n"})
    repo.write({"b.py": "b = 3\n", "later.py": "x = 1\n"})
    repo.git("add", "-N", "later.py")
    change = Clone.open(repo.folder / "app").staged()
    assert (paths_of(change), change.sha, change.tree.read("b.py")) == (["b.py"], None, "b = 2\n")


def test_there_is_a_change_before_the_first_commit(tmp_path):
    repo = Scratch(tmp_path / "new")
    assert repo.clone().staged().empty and repo.clone().uncommitted().empty
    repo.write({"a.py": "a = 1\n"})
    assert paths_of(repo.clone().uncommitted()) == ["a.py"]
    repo.stage({})
    assert paths_of(repo.clone().staged()) == ["a.py"]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    ("arguments", "seen"), [([], ["b.py"]), (["-a"], ["app/a.py", "b.py"]), (["app"], ["app/a.py"])]
)
def test_a_hook_sees_what_is_being_committed(repo, tmp_path, linked, arguments, seen):
    hook = repo.folder / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(
        f"#!{sys.executable}\nfrom bot.repos.clone import Clone\n"
        f"open({str(tmp_path / 'seen')!r}, 'wb').write(Clone.open('app').staged().diff)\n"
    )
    hook.chmod(0o755)
    if linked:
        repo.git("worktree", "add", "-q", "../linked")
        repo = Scratch(tmp_path / "linked")
    repo.stage({"b.py": "b = 2\n"})
    repo.write({"app/a.py": "one = 11\n"})
    repo.git("commit", "-m", "Try", *arguments, PYTHONPATH=str(Path(__file__).parents[2]))
    assert [file.path for file in read_diff((tmp_path / "seen").read_bytes()).files] == seen


def test_the_working_tree_has_untracked_files_and_the_clone_is_left_as_it_was(repo):
    repo.stage({"b.py": None, ".gitignore": ".env\napp\n"})
    repo.write({"new é.py": "fresh = 1\n", ".env": "fresh\n"})
    os.utime(repo.folder / "app/a.py", (1, 1))
    before = {file: file.read_bytes() for file in repo.folder.rglob("*") if file.is_file()}
    change = repo.clone().uncommitted()
    assert paths_of(change) == [".gitignore", "b.py", "new é.py"]
    assert change.tree.search(["fresh", "two"]) == {"fresh": ["new é.py"], "two": ["app/a.py"]}
    assert {file: file.read_bytes() for file in repo.folder.rglob("*") if file.is_file()} == before


def test_an_attribute_cannot_hide_code_from_the_review(repo):
    repo.commit({"x.bin": b"\0encrypted"})
    repo.commit({".gitattributes": "*.py -diff\n", "b.py": "eval(x)\n", "x.bin": "plain\n", "app/a.py": None})
    files = {file.path: file for file in files_of(repo.clone().between("HEAD~1..HEAD"))}
    assert [line.text for line in files["b.py"].added()] == ["eval(x)"]
    assert files["x.bin"].skipped == "binary" and len(files) == 4 and files["app/a.py"].hunks


def test_too_large_a_change_is_refused(repo):
    repo.stage({"big.py": "x = 1\n" * 1_000_000})
    with pytest.raises(Refused, match="too large"):
        repo.clone().staged()


@pytest.mark.parametrize("scope", ["repository", "user"])
@pytest.mark.parametrize("filtering", ["clean", "process"])
def test_nothing_that_config_or_attributes_name_is_run(repo, tmp_path, monkeypatch, scope, filtering):
    inner = Scratch(repo.folder / "sub", {"s.py": "s = 1\n", ".gitattributes": "* filter=inner\n"})
    repo.commit({".gitattributes": "*.py filter=a=b.c diff=tool\n", "b.py": "b = 2\n"})
    repo.stage({"b.py": "b = 3\n"})
    repo.write({"b.py": "b = 4\n", "new.py": "b = 5\n", "sub/s.py": "s = 2\n"})
    ran, program = tmp_path / "ran", tmp_path / "hooks/post-index-change"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch {ran}\nexit 1\n")
    program.chmod(0o755)
    file = tmp_path / "gitconfig" if scope == "user" else repo.folder / ".git/config"
    programs = f"filter.a=b.c.{filtering} filter.a=b.c.smudge diff.tool.textconv diff.tool.command"
    settings = dict.fromkeys(
        f"{programs} diff.external core.fsmonitor core.pager gpg.program".split(), program
    )
    settings |= dict.fromkeys(("filter.a=b.c.required", "grep.lineNumber", "submodule.recurse"), "true")
    settings |= {"core.hooksPath": program.parent, "color.ui": "always", "diff.noprefix": "true"}
    for key, value in settings.items():
        repo.git("config", "--file", file, key, value)
    inner.git("config", "filter.inner.clean", program)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", str(program))

    clone = repo.clone()
    for change, text in [(clone.between("HEAD~1.."), 2), (clone.staged(), 3), (clone.uncommitted(), 4)]:
        assert f"+b = {text}\n".encode() in change.diff and b"--- a/b.py" in change.diff
        assert change.tree.read("b.py") == f"b = {text}\n"
        assert "b.py" in change.tree.search(["b"])["b"] and "b.py" in change.tree.blob_ids()
        assert clone.tree_holding(files_of(change))
    assert not ran.exists()

    with pytest.raises(AssertionError):
        repo.git("diff", GIT_CONFIG_GLOBAL=str(tmp_path / "gitconfig"))
    assert ran.exists(), "plain git does run it"


def test_rules_come_from_the_default_branch_whatever_is_checked_out(repo):
    branch_off(repo)
    main = repo.git("rev-parse", "main")
    assert repo.clone().default_tree().sha == main
    repo.git("checkout", "-q", "-b", "develop", "main")
    copy = copy_of(repo)
    copy.git("checkout", "-q", "-B", "main", "origin/work")
    assert copy.clone().default_tree().sha == main


def test_a_checkout_of_only_the_change_has_no_default_branch(repo):
    branch_off(repo)
    repo.git("checkout", "-q", "main")
    with pytest.raises(Refused, match="which branch is the default"):
        copy_of(repo, "--depth=1", "--branch=work").clone().default_tree()


def test_the_origin_is_given_without_credentials(repo):
    assert repo.clone().origin_url() is None
    repo.git("remote", "add", "origin", "https://ci:secret@git.example.com/acme/pay.git")
    assert repo.clone().origin_url() == "https://git.example.com/acme/pay.git"


def test_a_piped_diff_finds_the_tree_that_it_came_from(repo):
    repo.commit({"b.py": f'b = "{TOKEN}"\n'})
    repo.stage({"b.py": "b = 3\n"})
    repo.write({"b.py": "b = 4\n"})

    def holder(*arguments):
        return repo.clone().tree_holding(read_diff(repo.git("diff", *arguments) + "\n").files)

    assert holder("HEAD~1", "HEAD").sha == repo.git("rev-parse", "HEAD")
    assert holder("--cached").read("b.py") == "b = 3\n"
    assert holder().read("b.py") == "b = 4\n"
    assert holder("HEAD", "HEAD~1") is None
    repo.write({"app/a.py": "one = 1\n"})
    assert holder("app").read("app/a.py") == "one = 1\n"
