import pytest

from bot.errors import Refused
from bot.memory.teach_options import read_line


@pytest.mark.parametrize(
    ("line", "text", "options"),
    [
        (
            "Use UTC --rationale DST bit us --repo acme/pay",
            "Use UTC",
            {"rationale": "DST bit us", "repo": "acme/pay"},
        ),
        ("–repo acme/pay Don't say 'x'", "Don't say 'x'", {"repo": "acme/pay"}),
        (
            "—path src --path “my dir” Use UTC -repo=a/b",
            "Use UTC",
            {"path": ["src", "my dir"], "repo": "a/b"},
        ),
        (
            '--rationale "it bit us" --team-wide Use UTC',
            "Use UTC",
            {"rationale": "it bit us", "team_wide": True},
        ),
        ("Use UTC\nin  logs. --Severity HIGH", "Use UTC\nin  logs.", {"severity": "high"}),
        (
            "No sleep --check='sleep($A, 1)' --language go",
            "No sleep",
            {"check": "sleep($A, 1)", "language": "go"},
        ),
        ("Run black --check before pushing", "Run black --check before pushing", {}),
        ("Never pass --no-verify to git commit", "Never pass --no-verify to git commit", {}),
        ("Never run `git push --force`", "Never run `git push --force`", {}),
        ('"Never use --force"', "Never use --force", {}),
        ("Never — ever — run rm -rf", "Never — ever — run rm -rf", {}),
    ],
)
def test_options_are_read_and_the_rule_stays_as_it_was_typed(line, text, options):
    assert {name: value for name, value in vars(read_line(line)).items() if value} == {"text": text} | options


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Use UTC --rpeo acme/pay", "Use `--repo` and its value"),
        ("Use UTC --rationle it bit us twice", "Use `--rationale`"),
        ("Use UTC. --because it bit us twice", "The options are"),
        ("--global Never use eval", "The options are"),
        ("Use UTC –teamwide", "Use `--team-wide`."),
        ("Use UTC --help", "The options are"),
        ("Use UTC --repo", "Use `--repo` and its value"),
        ("Use UTC --severity huge", "is not one of 'low'"),
        ("Use UTC --repo acme/pay in every log", "in the middle of the rule"),
        ("--rationale it bit us Use UTC", "in quotes"),
        ("--team-wide", "There is no rule there"),
    ],
)
def test_a_slip_in_an_option_is_refused_with_the_next_step(line, advice):
    with pytest.raises(Refused, match=advice):
        read_line(line)


async def test_slack_and_the_terminal_store_the_same_memory_for_the_same_options(slack, bot, cli):
    await slack.command("/review config repo acme/web")
    await slack.message("Saved.")
    options = [
        "--team-wide",
        "--severity",
        "high",
        "--path",
        "src/",
        "--rationale",
        "DST",
        "--until",
        "friday",
    ]
    await slack.command(f"/review teach Use UTC. {' '.join(options)}")
    await slack.message("high severity · until")
    assert (await cli("teach", "Use UTC.", *options)).status == 0
    first, second = [(await cli("memory", "show", key, "--json")).one for key in ("M1", "M2")]
    names = ("text", "repo", "paths", "severity", "rationale", "until")
    assert [first[name] for name in names] == [second[name] for name in names]
    assert (first["repo"], first["rationale"]) == (None, "DST")
    assert (await cli("teach", "Use UTC.", "--until", "yesterday")).status == 2
    assert (await cli("teach", "Use UTC.", "--team-wide", "--repo", "a/b")).status == 2


async def test_slack_takes_an_end_date_from_the_words_and_no_word_for_a_repository(slack, bot, cli):
    await slack.command("/review teach --repo Never use eval")
    await slack.message("I know no repository called never")
    await slack.command("/review teach Freeze the schema until Friday")
    await slack.message("Remembered as M1")
    assert (await cli("memory", "show", "M1", "--json")).one["until"]


async def test_the_forms_set_and_clear_a_severity(slack, bot, cli):
    await slack.command("/review teach")
    form = await slack.modal()
    refusal = await slack.submit(form, {"text": "Use UTC.", "type": "exception", "severity": "critical"})
    assert "no severity" in refusal["errors"]["severity"]
    await slack.submit(form, {"type": "convention"})
    card = await slack.message("critical severity")
    await slack.click(card, "Edit")
    await slack.submit(await slack.modal(text="Edit M1"), {"severity": "none"})
    await slack.until(lambda: "severity" not in card.text)
    assert (await cli("memory", "show", "M1", "--json")).one["severity"] is None
