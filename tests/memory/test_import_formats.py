"""Reading files of rules: formats, encodings, globs, and the files that they pull in."""

import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.errors import Refused
from bot.learn.imports.files import read_import
from bot.learn.sources import read_path, read_paths
from bot.memory.drafts import clean_paths, split_globs
from bot.memory.globs import escape_glob
from bot.memory.records import Scope, path_spec
from bot.memory.search.overlap import paths_overlap


def drafts(text, name="AGENTS.md", scope=None, **options):
    data = text.encode() if isinstance(text, str) else text
    return [entry.draft for entry in read_import(data, name, scope or Scope(), **options).entries]


def texts(*arguments, **options):
    return [draft.text for draft in drafts(*arguments, **options)]


RST = """\
=======
Harbour
=======

.. contents:: Never mind
   :local:

.. _style:

Style
-----

#. Name flags as questions, as :pep:`8` allows;
#. Call :func:`~harbour.now`, never ``time.time()``. See the `clock page
   <https://example.invalid/clock>`_.

   Good::

       # Always right.
       now()

   Don't do this:

   .. code-block:: python

       - use_nothing()

   a) Never put zones in models.

.. warning:: Never edit ``gen/``
   by hand.

..
   Always a comment.

Before pushing, run::

    make lint
"""


def test_restructured_text_gives_its_rules_without_markup_or_samples():
    assert [(draft.text, draft.source) for draft in drafts(RST, "CONTRIBUTING.rst")] == [
        ("Name flags as questions, as PEP 8 allows;", "CONTRIBUTING.rst:13"),
        ("Call `harbour.now`, never `time.time()`. See the clock page.", "CONTRIBUTING.rst:14"),
        ("Never put zones in models.", "CONTRIBUTING.rst:28"),
        ("Never edit `gen/` by hand.", "CONTRIBUTING.rst:30"),
        ("Before pushing, run: `make lint`", "CONTRIBUTING.rst:36"),
    ]


def test_a_note_after_a_list_is_a_rule_of_its_own():
    page = "#. Use tabs;\n\n.. note::\n    :class: small\n\n    Never edit ``gen/``.\n"
    assert texts(page, "CONTRIBUTING.rst") == ["Use tabs;", "Never edit `gen/`."]


def test_paragraphs_between_samples_are_rules_and_their_captions_are_not():
    page = (
        "## Data\n\nFreeze every dataclass. For example:\n\n```py\nx\n```\n\n"
        "Don't do this:\n\n```py\ny\n```\n\n"
        "The service books berths.\n\n## Conventions\n\nMoney is held in cents.\n"
    )
    assert texts(page) == ["Freeze every dataclass.", "Money is held in cents."]


def test_a_list_that_describes_is_left_out_and_a_labelled_rule_is_not():
    page = (
        "## Parts\n- **Queue** (`q.py`): Holds the jobs\n- `web/`\n  - `ui/` - Test helpers\n"
        "- **Errors**: Never swallow them\n## Naming\n- **Classes**: PascalCase\n"
        "## Architecture\n### Flow\n1. A request reaches the router\n- Handlers must not import models\n"
    )
    assert texts(page) == [
        "**Errors**: Never swallow them",
        "**Classes**: PascalCase",
        "Handlers must not import models",
    ]
    assert len(read_import(page.encode(), "AGENTS.md", Scope()).left_out) == 3


def test_coderabbit_instructions_keep_their_globs_and_other_settings_are_ignored():
    settings = """\
tone_instructions: Always be kind.
reviews:
  path_instructions:
    - path: "web/**/*.{ts,tsx}"
      instructions: |
        - No default exports.
        - Props are read-only.
    - path: "**/*"
      instructions: >-
        Amounts are whole
        cents.
"""
    web = ("web/**/*.ts", "web/**/*.tsx")
    assert [(each.text, each.scope.paths, each.source) for each in drafts(settings, ".coderabbit.yml")] == [
        ("No default exports.", web, ".coderabbit.yml:6"),
        ("Props are read-only.", web, ".coderabbit.yml:7"),
        ("Amounts are whole cents.", (), ".coderabbit.yml:10"),
    ]
    with pytest.raises(Refused, match="not valid YAML at line 2"):
        drafts("reviews:\n\tx: [", ".coderabbit.yaml")


@pytest.mark.parametrize(
    ("heading", "name", "paths", "language"),
    [
        ("Ruby", "AGENTS.md", (), "ruby"),
        ("Go style", "AGENTS.md", (), "go"),
        ("Backend (Python)", "AGENTS.md", (), "python"),
        ("Errors", "rust.instructions.md", (), "rust"),
        ("Go further", "AGENTS.md", (), None),
        ("Migrating from Java", "AGENTS.md", (), None),
        ("SQL", "AGENTS.md", (), None),
        ("Go and C#", "AGENTS.md", ("**/*.go", "**/*.cs"), None),
    ],
)
def test_a_heading_or_a_files_name_gives_the_language(heading, name, paths, language):
    [draft] = drafts(f"# Python SDK\n## {heading}\n### Details\n- Use tabs.", name)
    assert (draft.scope.paths, draft.scope.language) == (paths, language)


@pytest.mark.parametrize(
    ("rule", "encoding"),
    [
        ("Никогда не храните деньги в числах с плавающей точкой.", "cp1251"),
        ("Никогда не храните деньги в числах с плавающей точкой.", "koi8_r"),
        ("金額は必ず整数で保存してください。", "shift_jis"),
        ("金額は必ず整数で保存してください。", "euc_jp"),
        ("Ne jamais journaliser les données privées – même en test.", "cp1252"),
        ("Größen müssen ganzzahlig sein.", "utf-16"),
        ("Nigdy nie używaj błędnych skrótów.", "cp1250"),
        ("Nikdy nepoužívejte čísla s desetinnou čárkou.", "cp1250"),
        ("Ποτέ μην αποθηκεύετε χρήματα ως δεκαδικούς.", "cp1253"),
        ("Değişken adları kısa olmalı.", "cp1254"),
        ("לעולם אל תשמרו כסף במספר עשרוני.", "cp1255"),
        ("不要在日志中记录银行卡号和密码。", "gbk"),
        ("不要在日誌中記錄銀行卡號和密碼。", "big5"),
        ("로그에 카드 번호를 남기지 마세요.", "euc_kr"),
    ],
)
def test_a_legacy_encoding_is_read_rightly(rule, encoding):
    assert texts(f"- {rule}\n".encode(encoding)) == [rule]


def test_colour_codes_and_control_characters_are_not_imported():
    assert texts("- Never log \x1b[1;31mcard\x1b[0m numbers\x07.\n") == ["Never log card numbers."]


def test_paragraphs_in_another_language_are_kept():
    assert texts("# Правила\n\nДеньги храним в копейках.\n") == ["Деньги храним в копейках."]


@pytest.mark.parametrize(
    ("written", "paths"),
    [
        ("src/**/*.{ts,tsx}", ("src/**/*.ts", "src/**/*.tsx")),
        ("{a,b/{c, d}}/**", ("a/**", "b/c/**", "b/d/**")),
        ("api/**, ./web/*.{js,css}", ("api/**", "web/*.js", "web/*.css")),
        (r"src\api\**", ("src/api/**",)),
        (r".\src\*.py", ("src/*.py",)),
        (r"src\api/**", ("src/api/**",)),
        (r"app/\[id\]/**", (r"app/\[id\]/**",)),
        (r"/a\*b\\c.py", (r"/a\*b\\c.py",)),
        ("{{project}}/**", ("{{project}}/**",)),
    ],
)
def test_paths_mean_what_the_writer_meant(written, paths):
    assert clean_paths([written]) == paths == clean_paths(paths)


@given(st.text("ab,{}[]*?\\#! ", min_size=1, max_size=8))
def test_an_escaped_folder_of_any_name_still_matches_after_cleaning(name):
    paths = clean_paths(split_globs(f"/x{escape_glob(name)}x/**"))
    assert len(paths) == 1
    assert path_spec(paths).match_file(f"x{name}x/a.py")


def test_a_form_splits_only_between_globs():
    assert split_globs("a/*.{x,y}, b\\,c/**\nd/**,") == ("a/*.{x,y}", "b\\,c/**", "d/**")
    with pytest.raises(Refused, match="never closed"):
        clean_paths(["*.{ts,tsx"])


@pytest.mark.parametrize(
    "extra",
    [
        {"Repo": "a/b"},
        {"Paths": ["a/**"]},
        {"pahts": ["a/**"], "paths": None},
        {"langauge": "go"},
        {"applyTo": "a/**"},
        {"target_repo": "a/b"},
        {"scope": {"repo": "a/b"}},
        {"scope": "a/b", "paths": ["a/**"]},
        {"meta": {"paths": ["a/**"]}},
    ],
)
def test_a_misnamed_scope_is_refused_rather_than_widened(extra):
    with pytest.raises(Refused, match=r"Line 1: `\w+` is not a field"):
        drafts(json.dumps({"text": "Use UTC."} | extra), "rules.jsonl")


def test_fields_that_say_nothing_about_scope_are_ignored():
    row = {"text": "Use UTC.", "version": 2, "tags": ["time"], "date": "2020", "meta": {"by": "me"}}
    assert texts(json.dumps(row), "rules.jsonl") == ["Use UTC."]


LEARNINGS = """\
Learning,Repository,File,Pull Request,URL,Created By
"Retry twice,
then fail.",pay,a.py,7,https://github.com/acme/pay/pull/7,ada
"Applies to **/*.{ts,tsx} : No enums.",web,AGENTS.md,,,
"""


def test_coderabbit_learnings_keep_their_repository_and_paths():
    assert [(each.text, each.scope) for each in drafts(LEARNINGS, "learnings.csv", Scope("acme/pay"))] == [
        ("Retry twice,\nthen fail.", Scope("acme/pay")),
        ("No enums.", Scope("acme/web", ("**/*.ts", "**/*.tsx"))),
    ]
    with pytest.raises(Refused, match="Line 4: Its repository, web, has no owner"):
        drafts(LEARNINGS, "learnings.csv")
    assert texts("Export\n\nURL;learning\n;Use UTC.\n;\n", "x.csv") == ["Use UTC."]
    with pytest.raises(Refused, match="Line 3: “Total” is one word"):
        drafts("Learning\nUse UTC.\nTotal\n", "x.csv")
    with pytest.raises(Refused, match="no `Learning` column"):
        drafts("a,b\n1,2\n", "x.csv")


def test_a_file_that_only_pulls_in_another_says_so_when_that_is_out_of_reach():
    with pytest.raises(Refused, match=r"pulls in AGENTS\.md.*Import that file instead"):
        drafts("@AGENTS.md\n", "CLAUDE.md")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.slow
def test_at_imports_are_followed_inside_the_repository_only(tmp_path):
    page = "@../docs/a.md\n@../../outside.md\n@link.md\n\n- Use `@b.md` as it is.\n"
    write(tmp_path, {
        "outside.md": "- Never read this.", "repo/web/CLAUDE.md": page, "repo/web/b.md": "- Never this.",
        "repo/docs/a.md": "- Use tabs.\n\nSee @c.md.", "repo/docs/c.md": "@a.md\n- Use UTC.",
    })  # fmt: skip
    (tmp_path / "repo/web/link.md").symlink_to(tmp_path / "outside.md")
    subprocess.run(["git", "init", "-q", tmp_path / "repo"], check=True)
    file = read_path(tmp_path / "repo/web/CLAUDE.md", "acme/pay", False)
    assert [entry.draft.source for entry in file.entries] == ["web/CLAUDE.md:5", "docs/a.md:1", "docs/c.md:2"]
    assert {entry.draft.scope for entry in file.entries} == {Scope("acme/pay", ("web/**",))}
    assert len(file.notes) == 2


@pytest.mark.slow
def test_a_folder_gives_its_guideline_files(tmp_path):
    write(tmp_path, {"p/AGENTS.md": "- Use tabs.", "p/README.md": "- Use me.", "p/vendor/AGENTS.md": "- No."})
    write(tmp_path, {"rules/a.md": "- Use UTC.", "rules/b.jsonl": '{"text": "Use cents."}'})
    write(tmp_path, {"p/web/CLAUDE.md": "@ui.md", "p/web/ui.md": "- No enums.", "p/api/AGENTS.md": ""})
    found = read_paths([tmp_path / "p", tmp_path / "rules", tmp_path / "rules/a.md"], None, False)
    assert [file.name for file in found.files] == ["AGENTS.md", "web/CLAUDE.md", "a.md", "b.jsonl"]
    assert found.files[1].entries[0].draft.scope.paths == ("web/**",)
    assert found.skipped == {"vendor/AGENTS.md": "vendored"}


@pytest.mark.parametrize(
    "sample", ["::\n\n    await done.wait()\n", ":\n\n.. code-block:: py\n\n    await done.wait()\n"]
)
def test_restructured_text_keeps_the_code_that_ends_a_rule(sample):
    lead = "Never sleep; wait on the event instead"
    assert texts(lead + sample, "CONTRIBUTING.rst") == [f"{lead}: `await done.wait()`"]


ROUTES = ["[locale]", "[user-id]", "[...slug]", "[[...slug]]", "[id=integer]", "(shop)/[lang]-[region]"]


@pytest.mark.parametrize("folder", ROUTES)
@pytest.mark.parametrize("escaped", [False, True])
def test_a_folder_with_brackets_in_its_name_is_reached_as_it_is_written(folder, escaped):
    glob, page = f"app/{escape_glob(folder) if escaped else folder}/**", f"app/{folder}/pricing/page.tsx"
    scope = Scope(paths=clean_paths([glob]))
    assert scope.covers_file(page, None) and not scope.covers_file("app/pricing/page.tsx", None)
    assert paths_overlap(scope.paths, (f"/{page}",)) and paths_overlap(scope.paths, ("app/**/*.tsx",))
    assert not Scope(paths=clean_paths(["app/**", f"!{glob}"])).covers_file(page, None)


@pytest.mark.parametrize("folder", ROUTES)
def test_front_matter_may_name_a_folder_with_brackets(folder):
    [draft] = drafts(f"---\nglobs: app/{folder}/**, lib/{folder}\n---\n- Use tabs.", "ui.mdc")
    assert draft.scope.paths == (f"app/{folder}/**", f"lib/{folder}")


@pytest.mark.parametrize(
    ("glob", "path"), [("*.[ch]", "a.c"), ("[Bb]uild/", "build/a"), ("v[0-9]/**", "v2/a")]
)
def test_brackets_still_give_a_choice_of_characters(glob, path):
    assert Scope(paths=clean_paths([glob])).covers_file(path, None)
    assert paths_overlap((glob,), (f"/{path}",))


def test_a_rule_for_typescript_reaches_a_components_script():
    assert Scope(language="typescript").covers_file("Basket.vue", "vue")
    assert not Scope(language="python").covers_file("Basket.vue", "vue")
