"""An offer's message: what the bot understood, and a button for each thing that it could do."""

from bot.memory.actors import name_of
from bot.memory.records import Memory
from bot.review.findings import Finding
from bot.review.verdicts import REASON_WORDS
from bot.slack.blocks import Block, Message, actions, button, context, divider, plain, section
from bot.slack.markup import clip, code, code_block, escape
from bot.slack.memory.blocks import entry
from bot.talk import wording
from bot.talk.context import Situation
from bot.talk.explaining import Explanation
from bot.talk.intents import ON_FINDINGS, Action, Intent, Pick
from bot.talk.offers import Offer

_MOST_FINDINGS = 8
_OTHERWISE: dict[Action, str] = {
    "again": "Review again",
    "rule": "Save as a rule",
    "question": "Treat as a question",
}


def _pick(label: str, offer: Offer, pick: Pick, *, primary: bool = False) -> Block:
    parts = [str(offer.id), pick.action or "", pick.target or "", str(pick.scope), pick.variant]
    route = f"offer#{'.'.join(parts[1:])}"
    return button(clip(label, 70), route, "|".join(parts), "primary" if primary else None)


def _cancel(offer: Offer) -> Block:
    return _pick("Cancel", offer, Pick(action="decline"))


def otherwise(offer: Offer, *more: Block) -> list[Block]:
    """Buttons for the other things that the message could have meant."""
    others = [action for action in offer.intent.others if action in _OTHERWISE]
    blocks = actions(*(_pick(_OTHERWISE[action], offer, Pick(action=action)) for action in others), *more)
    if "rule" in others:
        blocks.insert(0, context(plain(f"As a rule: {wording.rule_details(offer.intent)}", 300)))
    return blocks


def rule_offer(offer: Offer, close: Memory | None, lead: str = "") -> Message:
    intent = offer.intent
    heading = f"{lead}Shall I remember this? Nothing is saved yet."
    credit = f" · said by {name_of(intent.said_by)}" if intent.said_by else ""
    private = " · only here, until you share it" if intent.draft().scope.conversation else ""
    blocks = [
        section(heading),
        section(plain(intent.text)),
        context(plain(wording.rule_details(intent) + private + credit, 500)),
        *([context(plain(f"Why: {intent.rationale}", 500))] if intent.rationale else []),
        *actions(
            _pick("Save", offer, Pick(action="rule"), primary=True),
            button("Edit", "offer_edit", str(offer.id)),
            *(
                _pick(f"Save for {wording.place_words(scope)}", offer, Pick(action="rule", scope=place))
                for place, scope in list(enumerate(intent.scopes))[1:]
            ),
            _pick("Review again", offer, Pick(action="again")) if "again" in intent.others else None,
            _pick("Treat as a question", offer, Pick(action="question")),
            _cancel(offer),
        ),
    ]
    if intent.tidier:
        blocks.append(context(plain(f"The model's wording: {intent.tidier}")))
        blocks += actions(_pick("Save the model's wording", offer, Pick(action="rule", variant="tidier")))
    if close:
        # Words that were said in private must not slip into a memory that others see.
        may_replace = close.scope.conversation == intent.draft().scope.conversation
        blocks += [divider(), *entry(close, lead=f"This is close to {close.id}")]
        blocks += actions(
            _pick(f"Confirm {close.id} instead", offer, Pick(action="keep", target=close.id)),
            _pick(f"Replace the text of {close.id}", offer, Pick(action="change", target=close.id))
            if may_replace
            else None,
            _pick(f"Disable {close.id} instead", offer, Pick(action="disable", target=close.id)),
        )
    return Message(f"{heading} {intent.text}", blocks)


def finding_offer(offer: Offer, groups: list[list[Finding]]) -> Message:
    intent, several = offer.intent, len(groups) > 1
    verbs = [action for action in intent.actions if action in ON_FINDINGS]
    if several:
        heading = "Which finding do you mean?"
    elif intent.others:
        heading = "What would you like me to do?"
    else:
        heading = f"{intent.action.capitalize()} this finding? Nothing is decided yet."
    blocks = [section(heading)]
    for group in groups[:_MOST_FINDINGS]:
        first = group[0]
        blocks.append(section(f"*{first.id}* · {code(first.where, 100)} · {escape(first.message, 200)}"))
        if notes := _consequences(intent, verbs, group):
            blocks.append(context(plain(notes, 500)))
        blocks += actions(
            *(
                _pick(
                    f"{verb.capitalize()} {first.id}",
                    offer,
                    Pick(action=verb, target=first.id),
                    primary=intent.is_clear,
                )
                for verb in verbs
            ),
            *(_other_rejections(offer, first) if not several and intent.action == "reject" else ()),
        )
    if len(groups) > _MOST_FINDINGS:
        blocks.append(
            context(f"For one of the other {len(groups) - _MOST_FINDINGS:,}, say its id or its file.")
        )
    if "reject" in verbs and intent.text:
        blocks.append(context(plain(f"The note: {intent.text}", 1500)))
    return Message(heading, [*blocks, *otherwise(offer, _cancel(offer))])


def _consequences(intent: Intent, verbs: list[Action], group: list[Finding]) -> str:
    notes, first = [], group[0]
    if "reject" in verbs and intent.text:
        reason = "" if intent.reason == "other" else f" ({REASON_WORDS[intent.reason]})"
        notes.append(
            f"Reject{reason} keeps your note as an exception for {wording.note_place(intent, group)}."
        )
    if "accept" in verbs and first.lesson and not first.memory_ids:
        notes.append(f'Accept remembers: "{first.lesson}"')
    return " ".join(notes)


def _other_rejections(offer: Offer, finding: Finding) -> list[Block]:
    if not offer.intent.text:
        return []
    once = Pick(action="reject", target=finding.id, variant="once")
    everywhere = Pick(action="reject", target=finding.id, variant="everywhere")
    wider = [_pick("Allow it in the whole repository", offer, everywhere)] if offer.intent.paths != () else []
    return [_pick("Dismiss on this change only", offer, once), *wider]


def memory_offer(offer: Offer, situation: Situation) -> Message:
    intent = offer.intent
    meant = [situation.memories[name] for name in intent.memories[:5]]
    if intent.others:
        heading = "What would you like me to do?"
    else:
        heading = f"{intent.action.capitalize()} {meant[0].id if len(meant) == 1 else 'which one'}?"
    verbs = [verb for verb in intent.actions if verb in ("forget", "disable", "change")]
    verbs += ["disable"] if "forget" in verbs else []
    blocks = [section(f"{heading} Nothing has changed yet.")]
    for memory in meant:
        blocks += entry(memory, opens=True)
        blocks += actions(
            *(
                _pick(f"{verb.capitalize()} {memory.id}", offer, Pick(action=verb, target=memory.id))
                for verb in verbs
            )
        )
    if "change" in verbs:
        blocks.append(section(plain(f"Changed, it would read: {intent.text}")))
    if "forget" in verbs:
        blocks.append(context("Forget erases it for good. Disable keeps it, but stops applying it."))
    return Message(heading, [*blocks, *otherwise(offer, _cancel(offer))])


def explanation_message(explanation: Explanation, offer: Offer | None) -> Message:
    finding = explanation.finding
    blocks = [context(f"*{finding.id}* · {code(finding.where, 100)}")]
    if explanation.prose:
        blocks.append(section(plain(explanation.prose)))
        fix, source = explanation.fix, "Written by the model, which can be wrong."
    else:
        blocks.append(section(plain("\n".join(wording.stored_lines(explanation)))))
        fix, source = finding.replacement, "This is what is stored about it. No model answered."
    blocks += [section(code_block(fix, 2500))] if fix else []
    blocks += [context(plain(line, 700)) for line in wording.citation_lines(explanation)[:4]]
    blocks.append(context(source))
    if offer:
        # It was asked as a question, so its words would make a poor note.
        reject = Pick(action="reject", target=finding.id, variant="once")
        blocks += otherwise(offer, _pick(f"Reject {finding.id}", offer, reject))
    return Message(f"{finding.id}: {explanation.prose or finding.message}", blocks)
