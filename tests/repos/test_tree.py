import shutil

import pytest

from bot.repos.git import Git, GitFailed, OutputTooLarge, RepositoryUnavailable, inherited
from tests.repos.scratch import TOKEN, Scratch

pytestmark = pytest.mark.slow

FILES = {
    "app/pay.py": f'KEY = "{TOKEN}"\ndef charge(): db.save()\n',
    "app/né w:x.py": "charge(); recharge()\r\nsave\r\n",
    "notes.txt": "charges, recharge and caf\xe9".encode("cp1252"),
    "logo.png": b"\x89PNG\0",
    "empty.py": "",
    ".gitattributes": "*.py binary\n",
}


@pytest.fixture(params=["commit", "index", "working"])
def tree(request, tmp_path):
    repo = Scratch(tmp_path / "repo")
    (tmp_path / "outside.py").write_text("charge()")
    (repo.folder / "link.py").symlink_to(tmp_path / "outside.py")
    Scratch(repo.folder / "sub", {"inner.py": "charge()"})
    repo.commit(FILES)
    clone = repo.clone()
    return {"commit": clone.tree, "index": lambda: clone.staged().tree, "working": clone.working_tree}[
        request.param
    ]()


def test_a_tree_lists_regular_files_with_the_ids_git_gives_them(tree, tmp_path):
    assert set(tree.paths()) == set(tree.blob_ids()) == set(FILES)
    assert tree.blob_ids()["app/pay.py"] == Scratch(tmp_path / "repo").git("rev-parse", "HEAD:app/pay.py")


def test_text_is_redacted_and_only_text_is_read(tree):
    texts = dict(tree.read_many([*FILES, "link.py", "../outside.py", "sub/inner.py", "app", "nothing"]))
    assert list(texts) == [name for name in FILES if name != "logo.png"]
    assert TOKEN not in texts["app/pay.py"] and "[REDACTED:" in texts["app/pay.py"]
    assert texts["app/né w:x.py"] == "charge(); recharge()\nsave\n"
    assert texts["notes.txt"].endswith("café\n") and texts["empty.py"] == ""
    assert tree.read("app/pay.py", max_bytes=10) is None
    assert dict(tree.read_raw(["notes.txt", "link.py"])) == {"notes.txt": FILES["notes.txt"]}


@pytest.mark.parametrize("pcre", [True, False])
def test_search_finds_whole_words(tree, pcre, monkeypatch):
    run = Git.run

    def built_without_pcre(self, *arguments, **options):
        if "-P" in arguments:
            raise GitFailed(
                128, "fatal: cannot use Perl-compatible regexes when not compiled with USE_LIBPCRE"
            )
        return run(self, *arguments, **options)

    if not pcre:
        monkeypatch.setattr(Git, "run", built_without_pcre)
    both = ["app/né w:x.py", "app/pay.py"]
    assert tree.search(["charge", "db.save", "save", "--help", ".*", ""]) == {
        "charge": both, "db.save": ["app/pay.py"], "save": both, "--help": [], ".*": [], "": [],
    }  # fmt: skip
    assert tree.search(["recharge"], suffixes=[".txt"]) == {"recharge": ["notes.txt"]}


def test_a_folder_replaced_by_a_link_is_not_followed(tmp_path):
    repo = Scratch(tmp_path / "repo", {"app/a.py": "mine\n"})
    shutil.move(repo.folder / "app", tmp_path / "elsewhere")
    (repo.folder / "app").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/a.py").write_text("private\n")
    change = repo.clone().uncommitted()
    assert change.tree.read("app/a.py") is None
    assert change.tree.search(["private"]) == {"private": []}
    assert b"private" not in change.diff


def test_git_is_stopped_when_it_takes_too_long_or_says_too_much(tmp_path):
    with pytest.raises(RepositoryUnavailable, match="took more than"):
        Git(tmp_path, inherited(), ["-c", "alias.hang=!sleep 600"], timeout=0.2).run("hang")
    with pytest.raises(OutputTooLarge):
        Git(tmp_path, inherited(), ["-c", "alias.flood=!yes"]).run("flood", limit=1000)
