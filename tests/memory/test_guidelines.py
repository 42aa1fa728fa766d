import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.learn.guidelines.markdown import read_statements
from bot.learn.guidelines.outline import Guideline

AGENTS = """\
# Harbour

[![CI](https://example.invalid/ci.svg)](https://example.invalid/ci)

Thanks for helping! We always welcome patches.

Harbour is a service that books berths for visiting boats.

## Contents

- [Style](#style)
  - [Money](#money)

## Project structure

- `api/`: the HTTP handlers
- Keep generated files out of `api/`.

## Style

<!-- - Never import this. -->

Please follow these rules:

- Use `pathlib`, not `os.path`.
1. Functions stay
   under 40 lines.
- [x] Every endpoint has a test.

```python
# Always skip this.
- use_nothing()
```

### Money

Amounts must be whole cents. Floats lose them.
"""


def read_guidelines(text):
    return [statement for statement in read_statements(text) if not statement.left_out]


def texts(document):
    return [rule.text for rule in read_guidelines(document)]


def test_rules_are_read_verbatim_with_their_line_and_heading_and_nothing_else_is():
    assert read_guidelines(AGENTS) == [
        Guideline("Keep generated files out of `api/`.", 17, "Project structure"),
        Guideline("Use `pathlib`, not `os.path`.", 25, "Style"),
        Guideline("Functions stay under 40 lines.", 26, "Style"),
        Guideline("Every endpoint has a test.", 28, "Style"),
        Guideline("Amounts must be whole cents. Floats lose them.", 37, "Money"),
    ]


def test_line_endings_and_a_byte_order_mark_change_nothing():
    assert read_guidelines("\ufeff" + AGENTS.replace("\n", "\r\n")) == read_guidelines(AGENTS)


@pytest.mark.parametrize("width", range(12, 120, 3))
def test_rewrapping_a_paragraph_changes_no_rule(width):
    rules = [
        "Store times in UTC and show them with the Format helper. It knows about zones, e.g. Lisbon.",
        "Never call Stripe from a handler. Queue it instead.",
        "Migrations must be reversible.",
    ]
    assert texts(textwrap.fill(" ".join(rules), width)) == rules


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("- Never:\n  - commit secrets\n  - push to main", ["Never: commit secrets", "Never: push to main"]),
        ("Never:\n\n- Use `eval`.", ["Never: Use `eval`."]),
        ("**Do not:**\n- Use `eval`.", ["Do not: Use `eval`."]),
        ("**Don’t**\n\n- Use `eval`.", ["Don’t: Use `eval`."]),
        ("Never:\nUse eval\nPush to main", ["Never: Use eval", "Never: Push to main"]),
        ("Never:\n\nUse eval.", ["Never: Use eval."]),
        ("## Don't\n- Use `any`.\n## Do\n- Use `unknown`.", ["Don't: Use `any`.", "Use `unknown`."]),
        ("## Don't\nUse `any`.", ["Don't: Use `any`."]),
        ("## Things to avoid\n### Types\n- `any`", ["Things to avoid: `any`"]),
        ("## Do's and don'ts\n- Use `unknown`.", ["Use `unknown`."]),
        ("We will reject PRs that:\n- Add globals", ["We will reject PRs that: Add globals"]),
        ("- In tests:\n  - Never:\n    - sleep", ["In tests: Never: sleep"]),
        ("- Python\n  - Use type hints.", ["Python: Use type hints."]),
        ("- Write tests.\n  - Mock the clock.", ["Write tests.", "Mock the clock."]),
        ("- Avoid globals.\n  - except loggers", ["Avoid globals.", "Avoid globals: except loggers"]),
        ("- Avoid shortcuts\n  - Use eval", ["Avoid shortcuts", "Avoid shortcuts: Use eval"]),
        ("The app has three parts:\n- a server\n- a worker", []),
        ("- Never do these\n  - Use eval", ["Never do these: Use eval"]),
    ],
)
def test_a_rule_keeps_the_lead_in_that_it_needs(document, expected):
    assert texts(document) == expected


def test_plain_lines_are_one_rule_each():
    document = (
        "You are an expert in TypeScript.\n\nUse strict mode\nPrefer interfaces over types\n"
        "Components should be functions\n\nAvoid enums.\nNo default exports.\n\n• Short files"
    )
    assert [(rule.line, rule.text) for rule in read_guidelines(document)] == [
        (3, "Use strict mode"),
        (4, "Prefer interfaces over types"),
        (5, "Components should be functions"),
        (7, "Avoid enums."),
        (8, "No default exports."),
        (10, "Short files"),
    ]


def test_a_table_of_rules_is_read_and_a_table_of_facts_is_not():
    rules = "| Use | Avoid |\n|---|---|\n| `httpx` | `requests` |\n"
    facts = "| Service | Port |\n|---|---|\n| api | 8000 |\n"
    assert read_guidelines(f"{rules}\n{facts}") == [Guideline("Use: `httpx`; Avoid: `requests`", 3)]


def test_a_rule_that_ends_in_a_command_keeps_it():
    assert texts("Before pushing, run:\n\n```sh\nmake lint\n```") == ["Before pushing, run: `make lint`"]


def test_rules_in_quotes_and_tags_are_read():
    document = "> [!NOTE]\n> Never log tokens.\n\n<rules>\n- Use `List<T>`.\n- Short files\n</rules>"
    assert texts(document) == ["Never log tokens.", "Use `List<T>`.", "Short files"]


@pytest.mark.parametrize(
    ("front", "paths"),
    [
        ("globs: *.ts,src/**/*.tsx", ("*.ts", "src/**/*.tsx")),
        ('globs: ["api/**", "*.py"]', ("api/**", "*.py")),
        ("globs: [api/**, web/**]", ("api/**", "web/**")),
        ('applyTo: "**/*.{ts,tsx}"', ("**/*.ts", "**/*.tsx")),
        ("paths:\n  - api/**\n  - 'web/**'", ("api/**", "web/**")),
        ("globs:\nalwaysApply: true", ()),
        ('applyTo: "**"', ()),
    ],
)
def test_front_matter_gives_the_paths_and_no_rule(front, paths):
    [rule] = read_guidelines(f"---\ndescription: Always use this\n{front}\n---\n- Use tabs.")
    assert (rule.text, rule.paths, rule.line) == ("Use tabs.", paths, 5 + front.count("\n"))


def test_a_repeated_rule_is_given_once():
    assert texts("- Use tabs.\n- Use tabs.") == ["Use tabs."]


PIECES = [
    "\n",
    "\n\n",
    "- ",
    "  ",
    "# ",
    "> ",
    "|",
    "---",
    "```",
    "<!--",
    "<a>",
    "**",
    ":",
    "Never",
    "Use x. ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_any_document_gives_rules_that_are_single_lines_inside_it(document):
    for rule in read_guidelines(document):
        assert rule.text.strip()
        assert "\n" not in rule.text
        assert 1 <= rule.line <= document.count("\n") + 1


def test_plain_rules_after_a_bullet_stay_apart_and_a_checklist_is_no_rule():
    page = "-\xa0Named exports only\nAlways validate bodies.\nNever use any.\n\n* [ ] I have added tests\n"
    rules = [(rule.text, rule.line) for rule in read_guidelines(page)]
    assert rules == [("Named exports only", 1), ("Always validate bodies.", 2), ("Never use any.", 3)]


PREAMBLE = (
    "Because this service handles money for many shops and has had several outages over the years, we ask "
    "everybody who works on it to keep the following things in mind"
)


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (f"{PREAMBLE}:\n- Use cents.\n- Never log cards.", ["Use cents.", "Never log cards."]),
        (f"{PREAMBLE}. In handlers:\n- Use cents.", ["In handlers: Use cents."]),
        (f"{PREAMBLE}. Never do these. They bite:\n- Use eval", ["Never do these. They bite: Use eval"]),
    ],
)
def test_a_preamble_is_not_repeated_in_each_rule_but_a_condition_or_a_ban_is(document, expected):
    assert [text for text in texts(document) if not text.startswith("Because")] == expected
    assert not any(text.startswith("Because") and "Use" in text for text in texts(document))


def test_a_rule_that_leads_into_code_keeps_the_start_of_it():
    lead = "Never sleep in a test; wait on the event instead:"
    assert texts(f"{lead}\n\n```py\nawait done.wait()\nassert ok\n```") == [
        f"{lead} `await done.wait() assert ok`"
    ]
    [long] = texts(f"{lead}\n\n```py\n{'step()' * 100}\n```")
    assert long.endswith("…`") and len(long) < 300
    assert texts(f"{lead}\n\n```py\ntoken = 'ghp_{'aB3x' * 9}'\n```") == [lead]
