"""Every built-in rule against its own examples, in the kinds of places where hunks begin and end."""

import pytest

from bot.checks.builtin import CHECKED_LANGUAGES, builtin_matches
from bot.checks.catalogue import entries_for
from bot.diffs.languages import COMPONENTS
from bot.kinds import KINDS, SEVERITIES
from tests.checks.hunks import changed, marked

# The context above, the example's indentation, the context below.
PYTHON = [
    ("", 0, ""),
    ("    ready = True", 4, "    return ready"),
    ("        return 1\n\n    def load(self):", 8, "\n    @property"),
    ("            go()\n        else:", 12, "    finally:\n        close("),
    ("    except KeyError:", 8, "    try:"),
    ('    Returns the user, who can\'t be None.\n    """', 4, '\ndef other():\n    """Starts here and'),
    ('    """', 4, "    total = add(\n        1,"),
    ("    limit: int = 3,\n) -> None:", 4, "    rows = [\n        {"),
    ('            "b": 2,\n        },\n    )', 4, "    if (a and\n"),
    ("            return 1\n        case 2:", 12, "        case _:"),
]
SCRIPT = [
    ("", 0, ""),
    ("  const ready = true;", 2, "  return ready;\n}"),
    ("    return 1;\n  }\n\n  async load(id) {", 4, "  }\n\n  save(user) {"),
    ("    go();\n  } else {", 4, "  }\n});\napp.get('/', (req, res) => {"),
    ("   * Doesn't retry.\n   */\n  load() {", 4, "  }\n  /**\n   * Starts here"),
    ("    b: 2,\n  });", 2, "  send({\n    a: 1,"),
    ("    </div>\n  `;", 2, "  const page = `\n    <p>"),
    ("      break;\n    case 2:", 6, "    default:"),
    ("    .then(parse)\n    .then((rows) => {", 6, "    })"),
]
GO = [
    ("package main\n\nfunc main() {", 4, "}"),
    ("    ready := true", 4, "    return ready"),
    ("    return nil\n}\n\nfunc (s *Store) Load() error {", 4, "    send(\n        1,"),
    ("        go1()\n    } else {", 8, "    }\n}\n\nfunc other() {"),
    ("        Name: name,\n    })", 4, "    user := User{\n        ID: 1,"),
    ("        return\n    case 2:", 8, "    default:"),
]
JAVA = [
    ("class Main {\n  void run() {", 4, "  }\n}"),
    ("    int ready = 1;", 4, "    return ready;"),
    ("    return 1;\n  }\n\n  public Store(int size) {", 4, "  }\n\n  @Override"),
    ("      go();\n    } else {", 6, "    }\n    send(\n        1,"),
    ("   * Doesn't retry.\n   */\n  void load() {", 4, "    if (ready) {"),
    ("        second);\n    });", 4, "  }\n  /**"),
]
PLACES = {"python": PYTHON, "javascript": SCRIPT, "typescript": SCRIPT, "go": GO, "java": JAVA}
RULES = [
    pytest.param(language, entry, id=f"{language}-{entry.rule.id}")
    for language in CHECKED_LANGUAGES
    if language not in COMPONENTS
    for entry in entries_for(language)
]


def hunks(language, example, mark="+"):
    for above, indent, below in PLACES[language]:
        yield marked(" ", above) + marked(mark, example, " " * indent) + marked(" ", below)


def fired(language, hunk):
    return [rule.id for rule, _ in builtin_matches(changed(language, hunk))]


@pytest.mark.parametrize(("language", "entry"), RULES)
def test_a_rule_fires_once_on_its_examples_wherever_the_hunk_is_cut(language, entry):
    for example in entry.matching:
        for hunk in hunks(language, example):
            assert fired(language, hunk) == [entry.rule.id], hunk


@pytest.mark.parametrize(("language", "entry"), RULES)
def test_no_rule_fires_on_the_passing_examples(language, entry):
    for example in entry.passing:
        for hunk in hunks(language, example):
            assert fired(language, hunk) == [], hunk


@pytest.mark.parametrize(("language", "entry"), RULES)
@pytest.mark.parametrize("mark", [" ", "-"])
def test_old_and_removed_code_is_not_flagged(language, entry, mark):
    for hunk in hunks(language, entry.matching[0], mark):
        assert fired(language, hunk + "+\n") == [], hunk


@pytest.mark.parametrize(("language", "entry"), RULES)
def test_a_rule_says_what_is_wrong_and_teaches_one_sentence(language, entry):
    rule = entry.rule
    assert rule.kind in KINDS
    assert rule.severity in SEVERITIES
    assert all([rule.message, rule.suggestion, entry.matching, entry.passing])
    assert rule.lesson.endswith(".")
    assert ". " not in rule.lesson


def test_rule_ids_are_unique():
    ids = [entry.rule.id for name in ("python", "javascript", "go", "java") for entry in entries_for(name)]
    assert len(ids) == len(set(ids))
