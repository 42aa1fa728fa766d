"""Merges, sparse checkouts and `.gitattributes`, in real repositories."""

import subprocess
import sys

import pytest

from bot.errors import Refused
from bot.repos.attributes import generated_before, generated_in
from tests.outside import ROOT
from tests.repos.scratch import Scratch, plain_env

FILLER = "".join(f"step_{number}()\n" for number in range(20))


def added_lines(change):
    return {file.path: [line.text for line in file.added()] for file in change.read().files}


@pytest.fixture
def merging(tmp_path):
    """Both changed the first line of limits.py. Main also changed its end, and renamed a file of ours."""
    repo = Scratch(tmp_path, {"limits.py": f"HOURS = 40\n{FILLER}", "old.py": FILLER})
    repo.git("branch", "overtime")
    theirs = {"limits.py": f"HOURS = 38\n{FILLER}eval(a)\n", "old.py": None, "new.py": FILLER}
    repo.commit(theirs | {"formulas.py": "eval(b)\n"})
    repo.git("checkout", "-q", "overtime")
    repo.commit({"limits.py": f"HOURS = 45\n{FILLER}", "old.py": f"{FILLER}eval(c)\n"})
    identity = ["-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    subprocess.run(["git", *identity, "merge", "main"], cwd=tmp_path, env=plain_env(), capture_output=True)
    return repo


def test_a_merge_shows_only_what_neither_parent_had(merging):
    merging.stage({"limits.py": f"HOURS = 42\n{FILLER}eval(a)\n", "extra.py": "eval(d)\n"})
    wanted = {"limits.py": ["HOURS = 42"], "extra.py": ["eval(d)"]}
    assert added_lines(merging.clone().staged()) == added_lines(merging.clone().uncommitted()) == wanted


def test_a_merge_that_takes_one_side_has_nothing_to_review(merging):
    merging.stage({"limits.py": f"HOURS = 45\n{FILLER}eval(a)\n"})
    assert added_lines(merging.clone().staged()) == {}


def test_a_line_added_to_a_file_that_the_merge_brought_is_shown(merging):
    merging.stage({"limits.py": f"HOURS = 45\n{FILLER}", "formulas.py": "eval(b)\neval(e)\n"})
    assert added_lines(merging.clone().staged())["formulas.py"] == ["eval(e)"]


MARKS = "sdk/** linguist-generated\nsdk/own.py -linguist-generated\n*.gql gitlab-generated=true\n"
CODE = {"sdk/a b/models.py": "a\n", "sdk/own.py": "b\n", "web/q.gql": "c\n", "app/main.py": "d\n"}


@pytest.mark.parametrize(
    "edit",
    [
        {},
        {".gitattributes": f"app/** linguist-generated\n{MARKS}sdk/own.py linguist-generated\n"},
        {".gitattributes": "* linguist-generated\n"},
        {".gitattributes": None},
        {"app/.gitattributes": "* linguist-generated\n"},
    ],
)
def test_generated_files_are_those_that_the_base_marks_whatever_the_change_says(tmp_path, edit):
    repo = Scratch(tmp_path, {".gitattributes": MARKS})
    repo.stage(CODE | edit)
    change = repo.clone().staged()
    assert generated_before(change.read().files, change.tree) == {"sdk/a b/models.py", "web/q.gql"}


def test_a_file_renamed_into_attributes_marks_nothing(tmp_path):
    repo = Scratch(tmp_path, {"notes.txt": "* linguist-generated\n"})
    repo.stage(CODE | {"notes.txt": None, ".gitattributes": "* linguist-generated\n"})
    change = repo.clone().staged()
    assert generated_before(change.read().files, change.tree) == set()


def test_a_folders_own_attributes_reach_no_further_than_it(tmp_path):
    repo = Scratch(tmp_path, CODE | {"sdk/.gitattributes": "*.py linguist-generated=true\n"})
    assert generated_in(repo.clone().tree(), list(CODE)) == {"sdk/a b/models.py", "sdk/own.py"}


@pytest.mark.parametrize("options", [[], ["--sparse-index"]])
def test_what_a_sparse_checkout_leaves_off_the_disk_is_still_there(tmp_path, options):
    repo = Scratch(tmp_path, {"web/a.py": "a\n", "web/gone.py": "b\n", "api/pay.py": "def charge(): ...\n"})
    repo.git("sparse-checkout", "set", "--cone", *options, "web")
    repo.write({"web/gone.py": None})
    tree = repo.clone().working_tree()

    assert not (tmp_path / "api").exists()
    assert set(tree.paths()) == set(tree.blob_ids()) == {"web/a.py", "api/pay.py"}
    assert tree.read("api/pay.py") == "def charge(): ...\n"
    assert tree.search(["charge"]) == {"charge": ["api/pay.py"]}
    assert list(added_lines(repo.clone().uncommitted())) == ["web/gone.py"]


def test_a_clone_with_no_remote_is_given_advice_that_works(tmp_path):
    repo = Scratch(tmp_path, {"a.py": "a\n"})
    repo.git("branch", "-m", "develop")
    repo.git("branch", "feature")
    with pytest.raises(Refused, match=r"git config init\.defaultBranch BRANCH"):
        repo.clone().default_tree()
    repo.git("config", "init.defaultBranch", "develop")
    assert repo.clone().default_tree().sha == repo.git("rev-parse", "develop")


def test_a_pre_merge_commit_hook_sees_the_merge_before_git_records_it(tmp_path):
    repo = Scratch(tmp_path, {"a.py": "a\n"})
    repo.git("branch", "feature")
    repo.commit({"theirs.py": "eval(a)\n"})
    repo.git("checkout", "-q", "feature")
    repo.commit({"ours.py": "b\n"})
    hook = tmp_path / ".git/hooks/pre-merge-commit"
    probe = "from bot.repos.clone import Clone; print(len(Clone.open().staged().read().files))"
    hook.write_text(f"#!/bin/sh\n{sys.executable} -c '{probe}' > .git/seen\n")
    hook.chmod(0o755)
    repo.git("merge", "--no-edit", "main", PYTHONPATH=str(ROOT))
    assert (tmp_path / ".git/seen").read_text() == "0\n"
