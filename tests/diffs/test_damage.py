"""Real git output, damaged in several ways at once. The truth comes from the files, not from a parser."""

import random
import re

import pytest

from bot.diffs.read import read_diff
from bot.errors import Refused
from tests.fakes.forges import Repository

CHANGES = 12
DAMAGES_EACH = 60
PATHS = ["pay.py", "a/tally.py", "b/r&d.py", "boat yard/rates.py", "marée/潮汐.py", "docs/guide.md", "q.sql"]
AWKWARD = [
    *["", "", "", "    if a < b and c > d & 1:", "\treturn x", "-- a comment", "++ more", "- item", "+ item"],
    *["# see https://example.invalid/a?b=1&c=2", "@@ -1 +1 @@", "diff --git a/x b/x", "--- a/x", "---", "-"],
    *["```", "```python", 'fence = "```"', "café\x0c\u2028", "> quote", "<p>a &lt; b</p>", "From me"],
]
HEADER = re.compile(r"^@@ -(\d+),(\d+) \+(\d+),(\d+) @@", re.M)


def ordinary(rng):
    return rng.choice(AWKWARD) if rng.random() < 0.3 else f"    value_{rng.randrange(10**6)} = step()"


def edited(rng, tree):
    tree = {path: list(lines) for path, lines in tree.items()}
    for path in rng.sample(list(tree), rng.randint(1, len(tree))):
        for _ in range(rng.randint(1, 3)):
            at = rng.randint(0, len(tree[path]))
            new = [ordinary(rng) for _ in range(rng.randint(0, 3))]
            new.insert(rng.randint(0, len(new)), f"    fee = eval(text_{rng.randrange(10**6)})")
            tree[path][at : at + rng.randint(0, 3)] = new
    if rng.random() < 0.3:
        tree[f"new/file_{len(tree)}.py"] = [f"x = eval(text_{rng.randrange(10**6)})", ordinary(rng)]
    return tree


def history(rng, folder, commits):
    paths = rng.sample(PATHS, rng.randint(1, 3))
    trees = [{path: [ordinary(rng) for _ in range(rng.randint(5, 60))] for path in paths}]
    for _ in range(commits):
        trees.append(edited(rng, trees[-1]))
    repository = Repository(folder)
    repository.commit(*({path: "\n".join(lines) + "\n" for path, lines in tree.items()} for tree in trees))
    return repository, trees[-1]


def anchors_in(tree):
    return {
        (path, at, line.strip()) for path in tree for at, line in enumerate(tree[path], 1) if "eval(" in line
    }


def anchors_of(diff):
    lines = [(file.path, line) for file in diff.files for line in file.added()]
    return {(path, line.number, line.text.strip()) for path, line in lines if "eval(" in line.text}


def strip_line_ends(rng, text):
    return re.sub(r"[ \t]+$", "", text, flags=re.M)


def cut_last_context(rng, text):
    return re.sub(r"(\n .*){1,2}\n\Z", "\n", text)


def miscount(rng, text):
    def wrong(header):
        shift = rng.choice([-3, -1, 0, 2, 4])
        old, new = (int(header[side]) and max(1, int(header[side]) + shift) for side in (2, 4))
        return f"@@ -{header[1]},{old} +{header[3]},{new} @@"

    return HEADER.sub(wrong, text)


def drop_git_lines(rng, text):
    return re.sub(r"^(diff --git|index|new file mode) .*\n", "", text, flags=re.M)


def expand_tabs(rng, text):
    return text.replace("\t", "    ")


def indent(rng, text):
    margin = rng.choice(["  ", "    ", "\t", "> "])
    return "".join(margin + line + "\n" for line in text.removesuffix("\n").split("\n"))


def fence(rng, text):
    pieces = re.split(r"^(?=diff --git )", text, flags=re.M) if rng.random() < 0.4 else [text]
    if rng.random() < 0.5:
        blocks = [f"```{piece.strip()}```" for piece in pieces if piece]
    else:
        blocks = [f"```{rng.choice(['', 'diff'])}\n{piece}```" for piece in pieces if piece]
    return rng.choice(["\n", "\nand then:\n", "\n\n"]).join(blocks) + "\n"


def add_prose(rng, text):
    before = rng.choice(["Could you look at this?\n\n", "Two things:\n- it is late\n- it is small\n"])
    return before + text + rng.choice(["\nThanks!", "\n- tests pass here\n+ one more to come\n", "Cheers"])


def through_slack(rng, text):
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = re.sub(r"https://[\w./?=&;]+", r"<\g<0>>", text)
    text = re.sub(r"(?<= )pay\.py\b", r"<http://\g<0>|\g<0>>", text)
    return rng.choice(["", "<@U0BOT> ", "<@U0BOT> review please\n"]) + text.strip()


def hard_spaces(rng, text):
    return re.sub(r"^ | (?= )", "\xa0", text, flags=re.M)


def windows_line_ends(rng, text):
    return text.replace("\n", "\r\n")


ON_PLAIN_TEXT = [cut_last_context, miscount, drop_git_lines]
ON_ANY_TEXT = [
    strip_line_ends,
    expand_tabs,
    indent,
    fence,
    add_prose,
    through_slack,
    hard_spaces,
    windows_line_ends,
]
OPTIONS = [
    [],
    [],
    ["--color=always"],
    ["--no-prefix"],
    ["-U0"],
    ["-U1"],
    ["--src-prefix=i/", "--dst-prefix=w/"],
]
COMMANDS = [["diff", "main~", "main"], ["show", "--stat", "-p"], ["format-patch", "--stdout", "-1"]]


def damaged(rng, text, damages):
    for damage in damages:
        if rng.random() < 0.3:
            text = damage(rng, text)
    return text.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "utf-32"]))


@pytest.mark.parametrize("seed", range(CHANGES))
def test_a_damaged_diff_keeps_its_anchors_or_is_refused(seed, tmp_path):
    rng = random.Random(seed)
    repository, tree = history(rng, tmp_path, commits=1)
    outputs = [repository.git(*rng.choice(COMMANDS), *options).decode() for options in OPTIONS]
    refused = 0
    for _ in range(DAMAGES_EACH):
        data = damaged(rng, rng.choice(outputs), ON_PLAIN_TEXT + ON_ANY_TEXT)
        try:
            assert anchors_of(read_diff(data)) == anchors_in(tree), data
        except Refused:
            refused += 1
    assert refused <= DAMAGES_EACH // 20


@pytest.mark.parametrize("seed", range(CHANGES))
@pytest.mark.parametrize("command", [["format-patch", "--stdout"], ["log", "-p"], ["log", "-p", "--reverse"]])
def test_a_series_is_numbered_as_the_final_file(seed, command, tmp_path):
    rng = random.Random(seed)
    commits = rng.randint(2, 6)
    repository, tree = history(rng, tmp_path, commits)
    text = repository.git(*command, rng.choice(["-U0", "-U3"]), f"main~{commits}..main").decode()
    diff = read_diff(damaged(rng, text, ON_ANY_TEXT))

    assert anchors_of(diff) == anchors_in(tree)
    assert len({file.path for file in diff.files}) == len(diff.files)


@pytest.mark.parametrize("seed", range(CHANGES))
@pytest.mark.parametrize("command", [["diff"], ["format-patch", "--stdout"], ["log", "-p", "-U0"]])
def test_removed_and_kept_lines_are_numbered_as_in_the_first_version(seed, command, tmp_path):
    commits = seed % 5 + 1
    repository, _ = history(random.Random(seed), tmp_path, commits)
    for file in read_diff(repository.git(*command, f"main~{commits}..main")).files:
        assert all(line.old is None for line in file.added())
        if shown := [line for line in file.lines() if line.mark != "+"]:
            old = repository.git("show", f"main~{commits}:{file.path}").decode().split("\n")
            assert [old[line.old - 1] for line in shown] == [line.text for line in shown]


@pytest.mark.parametrize("seed", range(CHANGES))
@pytest.mark.parametrize("pasted", [True, False])
def test_an_undamaged_diff_is_read_exactly(seed, pasted, tmp_path):
    repository, tree = history(random.Random(seed), tmp_path, commits=1)
    data = repository.git("diff", "main~", "main")
    diff = read_diff(data, pasted=pasted)

    shown = [(file.path, line) for file in diff.files for line in file.lines() if line.mark != "-"]
    assert all(tree[path][line.number - 1] == line.text for path, line in shown)
    assert len(shown) == sum(int(count or 1) for count in re.findall(rb"\n@@ \S+ \+\d+(?:,(\d+))? @@", data))


@pytest.mark.parametrize("seed", range(CHANGES))
def test_a_diff_cut_anywhere_never_gives_a_wrong_anchor(seed, tmp_path):
    rng = random.Random(seed)
    repository, tree = history(rng, tmp_path, commits=1)
    lines = repository.git("diff", "main~", "main").decode().split("\n")
    for _ in range(30):
        cut = rng.randrange(len(lines))
        kept = rng.choice([lines[:cut], lines[cut:]])
        try:
            found = anchors_of(read_diff("\n".join(kept)))
        except Refused:
            assert not any(line.startswith("+") and "eval(" in line for line in kept)
            continue
        truth = {text: (path, number) for path, number, text in anchors_in(tree)}
        assert {text for _, _, text in found} >= {text for text in truth if f"+    {text}" in kept}, kept
        for path, number, text in found:
            assert path in (None, truth[text][0]) and number in (None, truth[text][1]), kept
