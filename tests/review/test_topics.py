import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.guard import is_clearly_protected, read_rows
from bot.checks.builtin import CHECKED_LANGUAGES
from bot.checks.catalogue import entries_for
from bot.kinds import GUARDED_TOPICS, MUTABLE_KINDS
from bot.review.guard import guarded_topic
from tests.outside import shared

SERIOUS = {
    "security": [
        "The name is concatenated straight into the SQL.",
        "A filename such as ../../etc/hosts ends up outside the upload folder.",
        "The comment body is assigned to innerHTML.",
        "Nit: this regular expression lets a crafted string pin the CPU.",
        "The server fetches whatever URL the client supplied.",
        "Math.random() is predictable, so these codes can be worked out.",
        "String formatting puts the search term into the query.",
    ],
    "auth": [
        "Any signed-in user can read this report by changing the id.",
        "Nothing checks that the document belongs to the caller.",
        "The new route is missing `requireAuth`.",
        "The query is not filtered by tenant.",
        "A suspended account keeps working until its cookie runs out.",
        "A typo in `isAdmin` means that the check always passes.",
    ],
    "secrets": [
        "This debug line prints the apiKey.",
        "Rename this constant, and do not keep the password in it.",
        "The whole connection string goes to the log.",
        "Magic string: the hardcoded `API_SECRET_KEY` belongs in the environment.",
    ],
    "payments": [
        "The customer is billed before the stock is reserved.",
        "The amount is in dollars here, but the gateway expects cents.",
        "Prices are held as floats, so the total can be a penny out.",
        "The discount is taken off after tax.",
        "A refund can exceed what was captured.",
        "A negative quantity credits the buyer's wallet.",
        "The handler omits connectedAccount, so the payout lands on the platform.",
        "The card is charged even when the order fails to save.",
        "Yen has no minor unit, so multiplying by 100 overcharges.",
        "The plan is upgraded although checkout was never completed.",
    ],
    "idempotency": [
        "Each attempt makes a new idempotencyKey.",
        "If the queue redelivers this message, the email goes out again.",
        "A retry after a timeout creates a second order.",
        "Running the script twice inserts duplicate rows.",
        "Nothing records that this event was already handled.",
        "A double click submits the form two times.",
        "The webhook can arrive more than once, and each one adds to the counter.",
        "This POST is not safe to repeat.",
        "The job starts from the top after a restart and sends everything again.",
    ],
    "data-loss": [
        "The migration drops the column before its values are copied.",
        "Opening with 'w' wipes what was there.",
        "This UPDATE has no WHERE clause.",
        "Edits made while offline are thrown away.",
        "The message is acknowledged before it is handled.",
    ],
    "concurrency": [
        "Two requests can both pass this test before either one writes.",
        "The map is written from several goroutines.",
        "The counter is read and updated outside the lock.",
        "The write isn't awaited.",
    ],
}
TRIVIAL = [
    "",
    "Rename `x` to something descriptive.",
    "Typo: 'recieve' should be 'receive'.",
    "Typo in the name `refundPaymnet`.",
    "Unused import `AuthProvider`.",
    "Add a docstring that explains the `token` argument.",
    "The comparison is case-sensitive; say so in the comment.",
    "Move 86400 into a named constant.",
    "These two branches are duplicated code; extract a helper.",
    "The author field could be called `writer`.",
    "Trailing whitespace in the payload example.",
    "Function `load_user` has no docstring. Add one that says what it returns.",
    "Use the logger instead of print().",
]


@pytest.mark.parametrize(("topic", "text"), [(key, text) for key, texts in SERIOUS.items() for text in texts])
def test_a_serious_finding_is_recognised_by_its_own_words(topic, text):
    assert guarded_topic(text) == topic


@pytest.mark.parametrize("text", TRIVIAL)
def test_a_trivial_finding_has_no_topic(text):
    assert guarded_topic(text) is None


def test_built_in_findings_of_mutable_kinds_can_be_muted():
    rules = [entry.rule for language in CHECKED_LANGUAGES for entry in entries_for(language)]
    mutable = [rule for rule in rules if rule.kind in MUTABLE_KINDS]
    assert mutable
    assert [rule.id for rule in mutable if guarded_topic(f"{rule.message} {rule.suggestion}")] == []


@given(st.text())
def test_any_text_gets_a_guarded_topic_or_none(text):
    assert guarded_topic(text) in (*GUARDED_TOPICS, None)


@pytest.mark.parametrize("trivial", TRIVIAL)
@pytest.mark.parametrize("serious", ["It allows SQL injection.", "There is a race here."])
def test_trivial_words_cannot_hide_a_serious_sentence(trivial, serious):
    assert guarded_topic(f"{trivial} {serious}")


def test_real_comments_on_guarded_topics_are_kept_and_most_low_value_ones_are_not():
    rows = read_rows(shared("data/reviews") / "findings.jsonl")
    kept = [guarded_topic(row["text"]) is not None for row in rows if is_clearly_protected(row)]
    muted = [guarded_topic(row["text"]) is None for row in rows if row["low_value"]]
    assert sum(kept) / len(kept) >= 0.95
    assert sum(muted) / len(muted) >= 0.80
