"""An offer's message: what the bot understood, its one likely action, Edit, and at most one more button."""

from bot.memory.actors import name_of
from bot.memory.records import RULES, Memory
from bot.memory.words import citation, place_words
from bot.review.findings import Finding
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    context,
    divider,
    paragraphs,
    plain,
    section,
    select,
)
from bot.slack.markup import TEXT_SIZE, code, code_block, escape, link
from bot.slack.memory.blocks import entry
from bot.talk import wording
from bot.talk.explaining import Explanation
from bot.talk.intents import VERDICTS, Action, Pick
from bot.talk.offers import Offer
from bot.talk.outcomes import Offered

_MOST_BUTTONS = 3
_MOST_LISTED = 8


def offer_message(offered: Offered, offer: Offer, lead: str = "") -> Message:
    intent, lead = offer.intent, lead + offered.note
    named = [offered.memories[name] for name in intent.memories]
    if intent.action == "rule":
        heading, blocks = f"{lead}Shall I remember this? Nothing is saved yet.", _rule(offer, named)
        return Message(f"{heading} {intent.text}", [section(heading), *blocks])
    if intent.action not in (*VERDICTS, "unclear"):
        which = named[0].id if len(named) == 1 else "which one"
        heading, blocks = (
            f"{intent.action.capitalize()} {which}? Nothing has changed yet.",
            _memories(offer, named),
        )
    elif len(offered.findings) > 1:
        heading = "Which finding do you mean?"
        if intent.action == "unclear":
            heading = "I cannot tell what you would like. Which finding is it about, if any?"
        blocks = _findings(offer, list(offered.findings))
    else:
        asked = f"{intent.action.capitalize()} this finding? Nothing is decided yet."
        heading = "What would you like me to do?" if intent.action == "unclear" else asked
        blocks = _finding(offer, offered.findings[0])
    return Message(lead + heading, [section(lead + heading), *blocks])


def _value(offer: Offer, pick: Pick) -> str:
    return "|".join([str(offer.id), pick.action or "", pick.target or "", str(pick.scope), pick.variant])


def _pick(label: str, offer: Offer, pick: Pick, *, primary: bool = False) -> Block:
    value = _value(offer, pick)
    route = f"offer#{value.partition('|')[2].replace('|', '.')}"
    return button(label, route, value, "primary" if primary else None)


def edit_button(offer: Offer) -> Block:
    return button("Edit", "offer_edit", str(offer.id))


def _one_of(offer: Offer, names: list[str]) -> list[Block]:
    """A button for each of a few, and a menu for more."""
    action = offer.intent.action
    verb = "" if action == "unclear" else f"{action.capitalize()} "
    picks = {f"{verb}{name}": Pick(action=action, target=name) for name in names}
    if len(picks) > _MOST_BUTTONS:
        return actions(select("offer", "Choose one", {_value(offer, p): label for label, p in picks.items()}))
    return actions(*(_pick(label, offer, pick) for label, pick in picks.items()))


def _rule(offer: Offer, close: list[Memory]) -> list[Block]:
    intent = offer.intent
    about = [wording.rule_details(intent)]
    about += [f"said by {name_of(intent.said_by)}"] if intent.said_by else []
    blocks = [*paragraphs(intent.text), context(plain(" · ".join(about), 800))]
    blocks += [context(plain(f"Why: {intent.rationale}"))] if intent.rationale else []
    if intent.drafted:
        blocks.append(
            context(f"{wording.DRAFTED}, from {link(intent.source_url, intent.source or 'here', 300)}")
        )
    other = button("Try it", "offer_try", str(offer.id)) if intent.type in RULES else None
    if intent.guessed:
        other = _pick("Treat as a question", offer, Pick(action="question"))
    for twin in close:
        blocks += [divider(), *entry(twin, lead=f"This is close to {twin.id}", limit=TEXT_SIZE)]
        # Words that were said in private must not slip into a memory that others see.
        if twin.scope.conversation == intent.draft().scope.conversation:
            other = _pick(f"Replace the text of {twin.id}", offer, Pick(action="change", target=twin.id))
    return blocks + actions(
        _pick("Save", offer, Pick(action="rule"), primary=True), edit_button(offer), other
    )


def _headline(finding: Finding) -> Block:
    return section(f"*{finding.id}* · {code(finding.where, 100)} · {escape(finding.message, 200)}")


def _consequences(offer: Offer, findings: list[Finding]) -> list[Block]:
    intent, notes = offer.intent, list[str]()
    if "reject" in intent.actions and intent.text:
        notes += [f"The note: {intent.text}", wording.rejection_words(intent)]
    if "accept" in intent.actions:
        notes += [
            f'Accepting {f.id} remembers: "{f.lesson}"' for f in findings if f.lesson and not f.memory_ids
        ]
    if "rule" in intent.others:
        notes.append(f"As a rule: {wording.rule_details(intent)}")
    return [context(plain(note)) for note in notes]


def _finding(offer: Offer, finding: Finding) -> list[Block]:
    intent = offer.intent

    def verdict(action: Action) -> Block:
        pick = Pick(action=action, target=finding.id)
        return _pick(f"{action.capitalize()} {finding.id}", offer, pick, primary=intent.is_clear)

    if intent.action == "unclear":
        buttons = [verdict("accept"), verdict("reject"), _pick("Save as a rule", offer, Pick(action="rule"))]
    elif intent.action == "reject":
        once = Pick(action="reject", target=finding.id, variant="once")
        buttons = [verdict("reject"), edit_button(offer), _pick("Dismiss on this change only", offer, once)]
    else:
        buttons = [verdict("accept")]
    return [_headline(finding), *_consequences(offer, [finding]), *actions(*buttons)]


def _findings(offer: Offer, findings: list[Finding]) -> list[Block]:
    listed, rest = findings[:_MOST_LISTED], len(findings[_MOST_LISTED:])
    blocks = [*map(_headline, listed), *_one_of(offer, [finding.id for finding in listed])]
    blocks += [context(f"For one of the other {rest:,}, say its id.")] if rest else []
    if offer.intent.action == "unclear":
        return [*blocks, context("If it is a rule, say `remember:` and the rule.")]
    return blocks + _consequences(offer, listed)


def _memories(offer: Offer, named: list[Memory]) -> list[Block]:
    intent, named = offer.intent, named[:_MOST_BUTTONS]
    blocks = [block for memory in named for block in entry(memory, limit=TEXT_SIZE)]
    if intent.action == "change":
        blocks += paragraphs(f"Changed, it would read: {intent.text}")
    if intent.action == "widen":
        blocks += paragraphs(f"Widened, it would apply to {place_words(intent.scopes[0])}.")
    if intent.action == "forget":
        blocks.append(context("Forget erases it for good. Disable keeps it, but stops applying it."))
    if len(named) > 1:
        return blocks + _one_of(offer, [memory.id for memory in named])
    name = named[0].id
    return blocks + actions(
        _pick(
            f"{intent.action.capitalize()} {name}",
            offer,
            Pick(action=intent.action, target=name),
            primary=True,
        ),
        edit_button(offer) if intent.action == "change" else None,
        _pick(f"Disable {name}", offer, Pick(action="disable", target=name))
        if intent.action == "forget"
        else None,
    )


def explanation_message(told: Explanation) -> Message:
    finding, fix = told.finding, told.fix
    blocks = [context(f"*{finding.id}* · {code(finding.where, 100)}")] if finding else []
    if told.prose:
        blocks.append(section(plain(told.prose)))
    elif finding:
        lesson = finding.lesson and not told.cited and f"The rule behind it: {finding.lesson}"
        lines = [finding.message, finding.suggestion and f"Fix: {finding.suggestion}", lesson]
        blocks.append(section(plain("\n".join(line for line in lines if line))))
        fix = finding.replacement
    else:
        return Message(told.caveat)
    blocks += [context(plain(f"{place.path}:{place.line}  {place.quote}", 400)) for place in told.places]
    blocks += [section(code_block(fix, 2500))] if fix else []
    for memory in told.cited[:4]:
        why = f" Why: {memory.rationale}" if memory.rationale else ""
        blocks.append(context(plain(citation(memory, "") + why, 700)))
    return Message(told.prose or (finding.message if finding else ""), [*blocks, context(plain(told.caveat))])
