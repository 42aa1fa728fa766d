import pytest

from bot.diffs.read import read_diff
from bot.diffs.stored import dump_diff, load_diff
from tests.fakes.forges import Repository

DIFF = "diff --git a/x.py b/x.py\n--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n-a = 1\n+a = 2\n"
MESSAGES = (
    "[pay] Arrondir la marée before the fee is added, in a subject so long that a mail has to fold it",
    "Retry refunds\n\nWhy: the bank times out.\n\n- once\n- then give up\n\n    retry(1)\n\nFixes: #12",
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    repository = Repository(tmp_path_factory.mktemp("messages"))
    repository.commit({"x.py": "a = 0\n"}, {"x.py": "a = 1\n"}, {"x.py": "a = 2\n"})
    tip = "main~2"
    for tree, message in zip(["main~^{tree}", "main^{tree}"], MESSAGES, strict=True):
        author = ["-c", "user.name=Ann", "-c", "user.email=ann@example.invalid"]
        tip = repository.git(*author, "commit-tree", tree, "-p", tip, "-m", message).decode().strip()
    repository.git("update-ref", "refs/heads/main", tip)
    return repository


@pytest.mark.parametrize("margin", ["", "    ", "> "])
@pytest.mark.parametrize(
    "command",
    [
        "format-patch --stdout -2",
        "format-patch --stdout -2 --no-stat -v3",
        "log -p --reverse -2",
        "log -p --stat --format=fuller --reverse -2",
        "show main~ main",
    ],
)
def test_commit_messages_come_back_as_written(repository, command, margin):
    lines = repository.git(*command.split()).decode().splitlines()
    diff = read_diff("".join(f"{margin}{line}\n" for line in lines))

    assert diff.messages == MESSAGES
    assert load_diff(dump_diff(diff)) == diff


def test_a_one_line_log_gives_its_subjects(repository):
    diff = read_diff(repository.git("log", "-p", "--oneline", "--decorate", "-2"))
    assert diff.messages == ("Retry refunds", MESSAGES[0])


@pytest.mark.parametrize("subject", ["Fix it", "=?no-such-charset?q?Fix?="])
def test_a_mail_from_a_list_gives_its_message(subject):
    headers = f"From list@z Thu Jan  1 00:00:00 1970\nSubject: [PATCH 1/2] {subject}\nTo: a@b.invalid\n"
    mail = f"{headers}\nFrom: Ann <a@b.invalid>\n\nIt broke.\n---\n x.py | 2 +-\n\n{DIFF}"
    assert read_diff(mail).messages == (f"{subject}\n\nIt broke.",)


def test_a_credential_in_a_message_is_redacted():
    token = "ghp_" + "aB3dE5gH7j" * 4
    diff = read_diff(f"commit {'a' * 40}\nAuthor: Ann\n\n    Drop {token}\n\n{DIFF}")
    assert diff.messages == ("Drop [REDACTED:github-token]",)


def test_words_around_a_diff_are_not_a_commit_message():
    assert read_diff(f"Could you look?\n\n{DIFF}Thanks").messages == ()
