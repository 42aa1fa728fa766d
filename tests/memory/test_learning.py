"""Learning a repository's guidelines, following them, and undoing an import."""

import json

import pytest

from bot.checks.types import Check
from bot.errors import NotAllowed, Refused
from bot.learn.guidelines.relevance import AGENT, SETUP
from bot.learn.imports import following, plans, undoing
from bot.learn.imports.comparing import pair_rewordings
from bot.learn.imports.entries import Selection
from bot.learn.imports.files import read_import
from bot.learn.sources import chosen_by_model, read_repository
from bot.memory import editing, forgetting
from bot.memory.actors import Actor
from bot.memory.markdown_export import as_markdown
from bot.memory.records import Scope
from tests.harness.office import ADA, GRACE, inside
from tests.repos.scratch import Scratch

PAY = Scope("acme/pay")
UTC, CARDS, CENTS = "Store every timestamp in UTC.", "Never log card numbers.", "Keep money in whole cents."


def page(*rules):
    return "".join(f"- {rule}\n" for rule in rules)


def repository(files):
    return read_repository(list(files), lambda path: files[path] and files[path].encode(), PAY)


def rules(found):
    return {each.draft.text: each.draft for file in found.files for each in file.entries}


async def learn(office, files, **options):
    return await office.change(plans.apply, repository(files), restore=False, **options)


async def bring_in(office, text, scope=PAY, name="AGENTS.md", by=ADA, **options):
    file = read_import(text.encode(), name, scope, **options)
    return await office.change(plans.apply, file, restore=True, by=by)


async def stored(office):
    return {
        key: (each.text, each.source, each.scope.paths) for key, each in (await office.memories()).items()
    }


def test_every_guideline_file_is_found_once_with_its_folder_language_and_source():
    found = repository({
        "AGENTS.md": "## Ruby\n- Freeze all strings.\n## More\n"
        "Follow [this](notes/all.md).\n\nSee [it](docs/use.md).",
        "CLAUDE.md": "AGENTS.md",
        "GEMINI.md": "@shared/ai.md",
        "shared/ai.md": page(CENTS),
        "notes/all.md": page(UTC),
        "docs/use.md": page("Use the big button."),
        "docs/contributing.md": page(CARDS),
        ".github/workflows/AGENTS.md": page("Pin each action."),
        ".github/copilot-instructions.md": page("Use tabs."),
        "web/.cursor/rules/ui.mdc": "---\nglobs: *.tsx\n---\n" + page("No enums."),
        "a/AGENTS.md": page("No globals."),
        "b/AGENTS.md": page("No globals."),
        "third_party/x/AGENTS.md": page("Use spaces."),
        "app.rb": "",
    })  # fmt: skip
    assert {
        text: (each.source, each.scope.paths, each.scope.language) for text, each in rules(found).items()
    } == {
        "Freeze all strings.": ("AGENTS.md:2", (), "ruby"),
        CENTS: ("shared/ai.md:1", (), None),
        UTC: ("notes/all.md:1", (), None),
        CARDS: ("docs/contributing.md:1", (), None),
        "Pin each action.": (".github/workflows/AGENTS.md:1", (".github/workflows/**",), None),
        "Use tabs.": (".github/copilot-instructions.md:1", (), None),
        "No enums.": ("web/.cursor/rules/ui.mdc:4", ("web/**/*.tsx",), None),
        "No globals.": ("a/AGENTS.md:1", ("a/**", "b/**"), None),
    }
    assert found.skipped == {
        "CLAUDE.md": "a link to AGENTS.md",
        "b/AGENTS.md": "a copy of a/AGENTS.md",
        "third_party/x/AGENTS.md": "vendored",
    }


def test_what_no_diff_could_break_is_listed_with_the_reason():
    [file] = repository({"AGENTS.md": page(UTC, "Run `make test` first.", "Ask the user when unsure.")}).files
    assert [each.left_out for each in (*file.entries, *file.left_out)] == [None, SETUP, AGENT]


def test_a_credential_or_another_repositorys_rule_is_left_out_and_the_rest_is_kept():
    token = "ghp_" + "aB3x" * 9
    text = page(f"Use {token}.", UTC) + "\n# Team conventions\n\n## acme/web\n\n" + page(CARDS)
    found = repository({"AGENTS.md": text})
    assert (list(rules(found)), len(found.files[0].notes)) == ([UTC], 2)
    assert token not in repr(found)


async def test_a_model_chooses_by_id_and_wording_decides_when_it_fails(model, office):
    found = repository({"AGENTS.md": page(UTC, "Be curious.", "Run migrations in a transaction.", CARDS)})
    model.reply = lambda _: {
        "rules": [0, 2, 99],
        "agent": [1],
        "setup": [],
        "descriptions": [],
        "process": [],
    }
    chosen = await chosen_by_model(found, office.services.model)
    assert list(rules(chosen)) == [UTC, "Run migrations in a transaction.", CARDS]
    assert [each.left_out for each in chosen.files[0].left_out] == [AGENT]
    assert "did not judge 1 statement" in chosen.notes[0]

    model.reply = lambda _: {"text": "Reworded."}
    fallen_back = await chosen_by_model(found, office.services.model)
    assert rules(fallen_back) == rules(found)
    assert "did not judge 4 statements" in fallen_back.notes[0]


async def test_many_statements_go_to_the_model_in_batches_with_progress(model, office):
    def all_process(body):
        lines = map(json.loads, body["messages"][-1]["content"].split("\n"))
        ids = [line["id"] for line in lines if "id" in line]
        return {"rules": [], "agent": [], "setup": [], "descriptions": [], "process": ids}

    async def progress(done, total):
        steps.append((done, total))

    model.reply, steps = all_process, []
    found = repository({"AGENTS.md": page(*(f"Use form {number}." for number in range(130)))})
    assert rules(await chosen_by_model(found, office.services.model, progress=progress)) == {}
    assert steps == [(60, 130), (120, 130), (130, 130)]


async def test_the_same_guidelines_reach_each_repository_and_a_private_rule_blocks_nothing(office):
    await office.teach(UTC, by=inside("D1"))
    for scope in (Scope("acme/one"), Scope("acme/two"), Scope()):
        assert len((await bring_in(office, page(UTC), scope, by=inside("D1"))).add) == 1


async def test_a_markdown_export_comes_back_whole(office, opening, tmp_path):
    for text in (
        "Never leave <!-- --> or <b> in pages.",
        "# is for comments",
        r"Write \<x\> and `<!--`.",
        "1. First",
    ):
        await office.teach(text)
    await office.teach(
        "Thanks go in NOTES.", "incident", repo="acme/pay", paths=["a/**"], language="go", rationale="Lost."
    )
    memories = [*(await office.memories()).values()]
    assert (await bring_in(office, as_markdown(memories), Scope())).changes == 0
    other = await opening(PRECEDENT_HOME=str(tmp_path / "other"))
    back = (await bring_in(other, as_markdown(memories), Scope())).saved
    assert [(m.text, m.type, m.scope, m.rationale) for m in back] == [
        (m.text, m.type, m.scope, m.rationale) for m in memories
    ]


async def test_edits_renames_moves_and_deletions_are_followed(either_database, office):
    await learn(
        office, {"AGENTS.md": page(UTC, CARDS), "a/AGENTS.md": page(CENTS), "c/AGENTS.md": page("No eval.")}
    )
    after = {"AGENTS.md": page(UTC.replace("Store", "Send")), "b/CLAUDE.md": page(CENTS, CARDS)}
    plan = await learn(office, after, syncing=True)
    assert plan.summary() == "0 new memories, 3 edited, 1 removed"
    assert await stored(office) == {
        "M1": ("Send every timestamp in UTC.", "AGENTS.md:1", ()),
        "M2": (CARDS, "b/CLAUDE.md:2", ("b/**",)),
        "M3": (CENTS, "b/CLAUDE.md:1", ("b/**",)),
    }
    assert (await learn(office, after, syncing=True)).changes == 0
    assert await office.ledger.read(following.learned_repositories) == [PAY]


async def test_a_file_that_cannot_be_read_and_a_persons_scope_are_left_alone(office):
    await learn(office, {"AGENTS.md": page(UTC), "a/AGENTS.md": page(CARDS)})
    await office.change(editing.rescope, "M1", Scope("acme/pay", ("db/**",)))
    await learn(office, {"AGENTS.md": page(UTC.replace("Store", "Send")), "a/AGENTS.md": None}, syncing=True)
    assert await stored(office) == {
        "M1": ("Send every timestamp in UTC.", "AGENTS.md:1", ("db/**",)),
        "M2": (CARDS, "a/AGENTS.md:1", ("a/**",)),
    }


async def test_what_was_left_out_stays_out_until_it_is_taken(office):
    files = {"AGENTS.md": page(UTC, CARDS), "a/AGENTS.md": page(CENTS)}
    preview = await office.ledger.read(plans.plan, repository(files), ADA)
    unwanted = frozenset([preview.add[1].id, "a/AGENTS.md"])
    assert len((await learn(office, files, selection=Selection(unwanted))).saved) == 1
    renamed = {"CLAUDE.md": page(UTC, CARDS), "b/AGENTS.md": page(CENTS, "No eval.")}
    plan = await learn(office, renamed, syncing=True)
    assert (plan.changes, len(plan.left_out), plan.unjudged) == (0, 3, set())
    wanted = frozenset([plan.left_out[0].id, "b/AGENTS.md"])
    assert len((await learn(office, renamed, selection=Selection(take=wanted))).saved) == 3


async def test_a_sync_without_the_model_keeps_the_models_choice(model, office):
    files = {"AGENTS.md": page("Be curious.", "Run migrations in a transaction.")}
    model.reply = lambda _: {"rules": [1], "agent": [0], "setup": [], "descriptions": [], "process": []}
    chosen = await chosen_by_model(repository(files), office.services.model)
    assert len((await office.change(plans.apply, chosen, restore=False)).saved) == 1
    assert (await learn(office, files, syncing=True)).changes == 0


@pytest.mark.parametrize(
    ("name", "location"),
    [
        ("AGENTS.md", "acme/pay/ci/"),
        ("AGENTS.md", "ci/"),
        ("AGENTS.md", "0f" * 10),
        ("CLAUDE.md", "me/fork/ci/"),
    ],
)
async def test_a_file_imported_earlier_is_recognised_not_doubled(office, name, location):
    await bring_in(office, page(UTC, CARDS, CENTS), name=name, location=location)
    await bring_in(office, page("No eval."), name="handbook.md")
    await learn(office, {"ci/AGENTS.md": page(UTC, CARDS)})
    assert await stored(office) == {
        "M1": (UTC, "ci/AGENTS.md:1", ("ci/**",)),
        "M2": (CARDS, "ci/AGENTS.md:2", ("ci/**",)),
        "M4": ("No eval.", "handbook.md:1", ()),
    }


async def test_imports_are_undone_whole_and_in_turn(either_database, office):
    first = await learn(office, {"AGENTS.md": page(UTC, CARDS)})
    before = await stored(office)
    second = await learn(office, {"a/AGENTS.md": page(UTC.replace("Store", "Send"), CENTS)})
    assert (
        await office.change(undoing.undo, second.number)
    ).summary() == "1 memory removed, 2 put back as before"
    assert await stored(office) == before
    assert (await learn(office, {"AGENTS.md": page(UTC, CARDS)})).changes == 0
    await office.change(undoing.undo, first.number)
    assert (await stored(office), await office.ledger.read(following.learned_repositories)) == ({}, [])
    with pytest.raises(Refused, match="undone already"):
        await office.change(undoing.undo, first.number)
    assert len((await learn(office, {"AGENTS.md": page(UTC, CARDS)})).saved) == 2


async def test_undo_spares_later_work_and_needs_the_right(office):
    plan = await learn(office, {"AGENTS.md": page(UTC, CARDS)})
    await office.change(editing.edit, "M2", "Mask card numbers.", by=GRACE)
    with pytest.raises(NotAllowed):
        await office.change(
            undoing.undo, plan.number, by=Actor(GRACE.signature, GRACE.viewer, GRACE.rights - {"forget"})
        )
    assert (await office.change(undoing.undo, plan.number)).kept == ("M2",)
    assert list(await stored(office)) == ["M2"]


async def test_a_forgotten_rule_leaves_no_copy_in_the_record_of_imports(office):
    for text in (page(UTC, CARDS), page(UTC), page(UTC, CARDS)):
        await bring_in(office, text)
    await office.change(forgetting.forget, "M3")
    assert "card" not in repr(await office.ledger.read(undoing.recent_imports))


def test_each_reworded_rule_finds_its_own_among_many_alike():
    old = [f"In module {number} of area {number % 7}, always close the handle." for number in range(500)]
    new = [rule.replace("always close", "release") for rule in reversed(old)]
    assert pair_rewordings([*old, "Something else."], new) == {at: 499 - at for at in range(500)}


async def test_what_an_undone_sync_added_does_not_return_at_the_next(office):
    await learn(office, {"AGENTS.md": page(UTC)})
    files = {"AGENTS.md": page(UTC, CARDS), "a/AGENTS.md": page(CENTS)}
    await office.change(undoing.undo, (await learn(office, files, syncing=True)).number)
    assert (await learn(office, files, syncing=True)).changes == 0
    assert (await learn(office, files)).changes == 2


def test_a_rule_stays_with_the_language_of_its_heading_even_if_the_repository_has_none():
    headings = {"Errors in Rust": UTC, "React / TypeScript": CARDS, "Ruby": CENTS}
    guide = "".join(f"## {heading}\n{page(rule)}" for heading, rule in headings.items())
    found = rules(repository({"AGENTS.md": f"# Guide\n{guide}", "a.py": "", "a.rs": "", "a.ts": ""}))
    assert [found[rule].scope.language for rule in headings.values()] == ["rust", "typescript", "ruby"]


async def test_a_rule_with_a_check_moves_with_its_folder_and_its_leaving_is_told(office):
    await learn(office, {"api/AGENTS.md": page(UTC, CARDS)})
    await office.change(editing.set_check, "M1", Check("python", "now()"))
    await learn(office, {"backend/AGENTS.md": page(UTC, CARDS)})
    assert (await stored(office))["M1"] == (UTC, "backend/AGENTS.md:1", ("backend/**",))
    [note] = (await learn(office, {"backend/AGENTS.md": page(CARDS)})).notes
    assert note.startswith("M1 has left its file") and "M1" in await stored(office)
    assert not (await learn(office, {"backend/AGENTS.md": page(CARDS)})).notes


async def test_a_clones_links_are_read_inside_it_and_a_scope_it_never_had_has_not_left(cli, tmp_path):
    (tmp_path / "outside.md").write_text(page(CENTS))
    clone = Scratch(tmp_path / "clone")
    clone.write({"notes/mail.md": page(UTC), "mail/a.py": ""})
    clone.write({".github/instructions/sql.instructions.md": f"---\napplyTo: '**/*.sql'\n---\n{page(CARDS)}"})
    (clone.folder / "mail/AGENTS.md").symlink_to("../notes/mail.md")
    (clone.folder / "AGENTS.md").symlink_to(tmp_path / "outside.md")
    clone.commit({})
    learned = await cli("learn", clone.folder, "--repo", "acme/pay", "--yes", "--comments", "0", "--json")
    assert {each["text"]: each["paths"] for each in learned.lines} == {UTC: ["mail/**"], CARDS: ["**/*.sql"]}
    assert (await cli("audit", clone.folder, "--repo", "acme/pay", "--json")).lines == []


def offered(text, name="AGENTS.md"):
    return list(rules(repository({name: text})))


@pytest.mark.parametrize("name", ["AGENTS.md", ".cursor/BUGBOT.md"])
@pytest.mark.parametrize(
    "heading",
    ["Concurrency issues", "Merge logic", "Push notifications", "Command handlers", "Running totals"],
)
def test_a_word_in_a_heading_does_not_lose_the_rules_below_it(heading, name):
    text = f"# Reviews\n## {heading}\nProblems to flag:\n- A lock held in a call\n\nKeep steps idempotent."
    assert offered(text, name) == ["Problems to flag: A lock held in a call", "Keep steps idempotent."]


def test_a_heading_that_is_all_about_process_drops_its_steps_but_no_prohibition():
    text = "# Pay\n## Releasing\n" + page("Push the tag.", "Wait for the mirror.", CARDS)
    assert offered(text) == [CARDS]


@pytest.mark.parametrize("name", ["AGENTS.md", "CONTRIBUTING.md"])
def test_rules_about_the_whole_change_are_kept_and_the_process_around_them_is_not(name):
    kept = [
        "PR titles must start with the ticket's key.",
        "Describe the risk in the pull request description.",
        "Every change to the API needs a changelog entry.",
        "The title follows Conventional Commits.",
        "Add a changeset for each visible change.",
    ]
    text = "# Pay\n## Pull requests\n" + page("Open a draft PR early.", *kept, "Squash before you merge.")
    text += "## Commit messages\n" + page("Use the imperative mood.")
    assert offered(text, name) == [*kept, "Use the imperative mood."]


@pytest.mark.parametrize("rule", [CARDS, "Amounts must be whole cents.", "Always escape a customer's name."])
def test_a_plain_rule_in_a_guide_for_contributors_is_kept_under_any_heading(rule):
    text = f"# Contributing\n## Security\n{rule}\n## Community\nJoin us in the chat."
    assert offered(text, "CONTRIBUTING.md") == [rule]


def test_a_file_over_the_limit_is_named_with_the_limit():
    assert "1 MB" in repository({"AGENTS.md": page(UTC) * 40_000}).skipped["AGENTS.md"]
