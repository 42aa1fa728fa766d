"""A serious finding is never muted, and other rules that hold for any finding."""

from dataclasses import replace
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.kinds import KINDS, MUTABLE_KINDS, PROTECTED_KINDS, SEVERITIES
from bot.memory.records import Memory, Scope
from bot.review.findings import Finding, risk
from bot.review.mutes import hidden_by

NOW = datetime(2026, 1, 1, tzinfo=UTC)
MEMORY = Memory("M1", "mute", "Muted.", Scope(), "Ada", NOW, NOW)
EVERY_MUTE = [replace(MEMORY, kind=kind) for kind in KINDS]
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(st.sampled_from(PROTECTED_KINDS), st.sampled_from(SEVERITIES), st.text())
def test_a_protected_label_is_always_kept_even_against_a_mute_of_its_kind(kind, severity, message):
    assert hidden_by(Finding(kind=kind, severity=severity, message=message), EVERY_MUTE, {}) is None


@seeded
@given(st.sampled_from(KINDS), st.sampled_from(["high", "critical"]), st.text())
def test_a_high_or_critical_finding_survives_every_mute_and_exception(kind, severity, message):
    finding = Finding(kind=kind, severity=severity, message=message, rule="some-rule")
    assert hidden_by(finding, [*EVERY_MUTE, replace(MEMORY, type="exception", rule="some-rule")], {}) is None


@seeded
@given(st.sampled_from(MUTABLE_KINDS))
def test_a_mislabelled_finding_is_kept_for_its_words_while_a_real_nit_is_muted(kind):
    nit = Finding(kind=kind, severity="low", message="Call it `total`.")
    assert hidden_by(nit, EVERY_MUTE, {}).kind == kind
    assert hidden_by(replace(nit, message="A retry here charges the customer twice."), EVERY_MUTE, {}) is None
    assert (
        hidden_by(replace(nit, suggestion="Use a bound parameter to stop SQL injection."), EVERY_MUTE, {})
        is None
    )


def test_a_rule_for_a_folder_inside_an_exception_has_the_last_word():
    exception = replace(MEMORY, type="exception", rule="python-print", scope=Scope(paths=("scripts/**",)))
    rule = replace(
        MEMORY, id="M2", type="convention", rule="python-print", scope=Scope(paths=("scripts/cron/**",))
    )
    finding = Finding(
        kind="logging", severity="low", message="Left in.", rule="python-print", path="scripts/cron/a.py"
    )
    assert hidden_by(finding, [exception], {}) is exception
    assert hidden_by(replace(finding, memory_ids=("M2",)), [exception], {"M2": rule}) is None


@seeded
@given(st.lists(st.sampled_from(SEVERITIES)), st.sampled_from(SEVERITIES))
def test_risk_stays_in_range_ignores_order_and_never_falls_with_another_finding(severities, another):
    assert 0 <= risk(severities) == risk(severities[::-1]) <= risk([*severities, another]) <= 100


def test_many_nits_never_outweigh_one_real_problem():
    assert risk(["low"] * 500) < risk(["medium"])
