"""Messages that start with one of the bot's own verbs. These mean the same with a model or without."""

import re

from bot.talk import grammar
from bot.talk.context import Situation
from bot.talk.intents import Action, Intent

_YES = {"yes", "y", "yep", "yeah", "confirm", "do it", "ja", "oui", "sí", "si"}
_ASSENT = {"ok", "okay", "sure", "👍", "+1"}
"""People also say these to each other, so they confirm no guess."""
_NO = {"no", "n", "nope", "cancel", "nein", "non", "👎"}
_BUTTONS: dict[str, Action] = {"save": "rule", "remember": "rule", "reject": "reject", "accept": "accept"}
_ON_MEMORY: dict[str, Action] = {
    "forget": "forget",
    "delete": "forget",
    "remove": "forget",
    "disable": "disable",
}
_IDS = r"((?:[FM]\d{1,9}\b(?:\s*(?:,|and|&)\s*(?=[FM]\d))?)+)"
_FILLERS = {"it", "this", "that", "the", "please", "now", "pr", "mr", "diff", "change", "one", "more", "time"}


def read_verb(text: str, situation: Situation) -> Intent | None:
    said = grammar.without_courtesy(text)
    return (
        _answer(text, situation)
        or _undo(said, situation)
        or _on_memory(said)
        or _on_review(said, situation)
        or _other(text, said)
    )


def ids_in(text: str, letter: str) -> list[str]:
    return list(dict.fromkeys(name.upper() for name in re.findall(rf"\b{letter}\d{{1,9}}\b", text, re.I)))


def _explicit(action: Action, text: str = "", **parts: list[str]) -> Intent:
    return Intent(action=action, explicit=True, text=text.strip()).model_copy(update=parts)


def _answer(text: str, situation: Situation) -> Intent | None:
    """To a waiting offer. `others` then holds the action that was picked, if one was named."""
    if situation.pending is None:
        return None
    offered = situation.pending.intent
    word = re.sub(r"[\s,]*\b(?:please|thanks)\b|[.!]", "", text.lower()).strip()
    first, *rest = [each for each in re.split(r"[\s,]+", word) if each not in _FILLERS] or [""]
    verb = _BUTTONS.get(" ".join(rest if first in _YES | _ASSENT else [first, *rest]))
    if verb:
        return Intent(action="confirm", explicit=True, others=[verb]) if verb in offered.actions else None
    if word in _YES or (first in _YES and len(rest) <= 2 and not grammar.is_qualified(word)):
        return _explicit("confirm")
    if word in _ASSENT:
        return _explicit("confirm") if offered.is_clear else Intent(action="chat")
    return _explicit("decline") if word in _NO else None


def _undo(said: str, situation: Situation) -> Intent | None:
    """It names nothing if what to undo cannot be told."""
    if not re.fullmatch(r"undo(?: (?:that|this|it|[FM]\d{1,9}))?(?:,? please)?[.!]?", said, re.IGNORECASE):
        return None
    target = next(iter([*ids_in(said, "[FM]"), *situation.last_done]), situation.finding or "")
    return _explicit("undo", findings=ids_in(target, "F"), memories=ids_in(target, "M"))


def _on_memory(said: str) -> Intent | None:
    found = re.fullmatch(rf"((?:[a-z']+ ){{0,2}}?){_IDS}(.*)", said, re.IGNORECASE | re.DOTALL)
    if not found or not (named := ids_in(found[2], "M")):
        return None
    verb, rest = found[1].lower().partition(" ")[0], found[3].strip()
    # "Remove M1's end date" and "disable M1 for tests" are about less than the whole memory.
    is_whole = re.match(r"[,.;:!–—-]|$|please\b|because\b", rest)
    if (
        verb in _ON_MEMORY
        and is_whole
        and found[1].lower().split()[1:] in ([], ["rule"], ["memory"], ["about"])
    ):
        return _explicit(_ON_MEMORY[verb], memories=named)
    wording = re.match(r"(?:to (?:say|read)\b:?|to\b:?|with\b:?|:|->|→)\s*(\S.*)", rest, re.I | re.S)
    if verb in ("change", "edit", "update", "reword", "replace") and wording:
        quoted = re.fullmatch(r'["“]([^"“”]*)["”]', wording[1])
        return _explicit("change", quoted[1] if quoted else wording[1], memories=named[:1])
    is_shown = verb in ("", "show", "open", "edit", "change", "what", "what's") and not re.search(r"\w", rest)
    return _explicit("show", memories=named) if is_shown else None


def _on_review(said: str, situation: Situation) -> Intent | None:
    words = re.findall(r"[\w-]+", said.lower())
    named, rest = ids_in(said, "F"), [word for word in words if word not in _FILLERS]
    if verdict := _verdict(said, situation):
        return verdict
    if words[:1] in (["why"], ["explain"]):
        is_bare = len(rest) == 1 and len(words) <= 3
        if is_bare or (named and len(rest) == 2) or (situation.review and grammar.points_back(said)):
            return _explicit("explain", said, findings=named)
    if rest and set(rest) <= {"review", "re-review", "rereview", "look", "again"} and rest != ["look"]:
        return _explicit("again")
    is_order = words[:1] == ["review"] and words[1:2] in (["this"], ["my"], ["the"])
    is_order = is_order and (len(words) <= 4 or words[2] in ("pr", "mr"))
    is_fixed = rest == ["fixed"] or re.fullmatch(
        r"fixed (?:in|by|with) [0-9a-f]{7,40}\W*", said, re.IGNORECASE
    )
    return _explicit("again") if is_order or (is_fixed and situation.review) else None


def _verdict(said: str, situation: Situation) -> Intent | None:
    found = re.match(rf"(reject|accept|dismiss)\b(?![-./(]\w)\s*{_IDS}?([\s,:;.!-]*)(.*)", said, re.I | re.S)
    # "Reject uploads over 5 MB" is a rule, unless it is written under a finding.
    if not (found and (found[2] or situation.review)):
        return None
    note = found[4] if set(re.findall(r"\w+", found[4].lower())) - _FILLERS else ""
    action: Action = "accept" if found[1].lower() == "accept" else "reject"
    # The word can also be a sentence's subject, as in "Accept header is parsed upstream".
    runs_on = note and not (found[2] or found[3].strip())
    if runs_on and (action == "accept" or grammar.opens_with_verb(note) or note.endswith("?")):
        return None
    return _explicit(action, note, findings=ids_in(found[2] or "", "F"))


def _other(text: str, said: str) -> Intent | None:
    if lesson := re.fullmatch(r"remember(?: that\b|:|,)?\s+(\S.*)", said, re.I | re.S):
        # "Remember when it broke" and "remember this" hold no rule.
        if lesson[1].endswith("?") or re.match(r"remember (?:(?:when|how|what|why)\b|\w+\W*$)", said, re.I):
            return None
        # "Remember to close files" reads as a rule only when whole.
        return _explicit("rule", said if lesson[1].lower().startswith("to ") else lesson[1])
    words = set(re.findall(r"\w+", said.lower()))
    is_about_the_bot = "you" in words and words <= {
        "what",
        "who",
        "how",
        "can",
        "do",
        "are",
        "i",
        "use",
        "you",
    }
    if not words and not re.match(r"\s*(?:hi|hey|hello|\?|$)", text, re.IGNORECASE):
        return Intent(action="chat")
    return _explicit("help") if is_about_the_bot or words <= {"help", "there"} else None
