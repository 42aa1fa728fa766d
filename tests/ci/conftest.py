import pytest

from tests.repos.scratch import Scratch


@pytest.fixture
def repo(tmp_path, monkeypatch):
    """A clone of acme/pay with one commit, as the current folder."""
    scratch = Scratch(tmp_path / "pay", {"app/users.py": "def show(user):\n    return user\n"})
    scratch.git("remote", "add", "origin", "https://github.com/acme/pay.git")
    monkeypatch.chdir(scratch.folder)
    return scratch
