"""Messages that start with one of the bot's own verbs. These mean the same with a model or without."""

import re

from bot.app.talk import grammar
from bot.app.talk.context import Situation
from bot.app.talk.intents import Action, Intent

_YES = {
    "yes",
    "y",
    "yep",
    "yeah",
    "ok",
    "okay",
    "sure",
    "confirm",
    "do it",
    "ja",
    "oui",
    "sí",
    "si",
    "👍",
    "+1",
}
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
    return _answer(text, situation) or _on_memory(said) or _on_review(said, situation) or _other(text, said)


def ids_in(text: str, letter: str) -> list[str]:
    return list(dict.fromkeys(name.upper() for name in re.findall(rf"\b{letter}\d{{1,9}}\b", text, re.I)))


def _explicit(action: Action, text: str = "", **parts: list[str]) -> Intent:
    return Intent(action=action, explicit=True, text=text.strip()).model_copy(update=parts)


def _answer(text: str, situation: Situation) -> Intent | None:
    """To a waiting offer. `others` then holds the action that was picked, if one was named."""
    word = re.sub(r"[\s,]*\b(?:please|thanks)\b|[.!]", "", text.lower()).strip()
    if situation.pending is None:
        return None
    if _BUTTONS.get(word) in situation.pending.intent.actions:
        return Intent(action="confirm", explicit=True, others=[_BUTTONS[word]])
    return _explicit("confirm") if word in _YES else _explicit("decline") if word in _NO else None


def _on_memory(said: str) -> Intent | None:
    found = re.fullmatch(rf"((?:[a-z']+ ){{0,2}}?){_IDS}(.*)", said, re.IGNORECASE | re.DOTALL)
    if not found or not (named := ids_in(found[2], "M")):
        return None
    verb, rest = found[1].lower().partition(" ")[0], found[3].strip()
    if verb in _ON_MEMORY and found[1].lower().split()[1:] in ([], ["rule"], ["memory"], ["about"]):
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
    verdict = re.match(rf"(reject|accept|dismiss)\b\s*{_IDS}?[\s,:;.!-]*(.*)", said, re.I | re.S)
    # "Reject uploads over 5 MB" is a rule, unless it is written under a finding.
    if verdict and (verdict[2] or situation.review):
        note = verdict[3] if set(re.findall(r"\w+", verdict[3].lower())) - _FILLERS else ""
        action: Action = "accept" if verdict[1].lower() == "accept" else "reject"
        return _explicit(action, note, findings=ids_in(verdict[2] or "", "F"))
    if words[:1] in (["why"], ["explain"]):
        is_bare = len(rest) == 1 and len(words) <= 3
        if is_bare or (named and len(rest) == 2) or (situation.review and grammar.points_back(said)):
            return _explicit("explain", said, findings=named)
    if rest and set(rest) <= {"review", "re-review", "rereview", "look", "again"} and rest != ["look"]:
        return _explicit("again")
    is_order = words[:1] == ["review"] and words[1:2] in (["this"], ["my"], ["the"]) and len(words) <= 4
    return _explicit("again") if is_order or (rest == ["fixed"] and situation.review) else None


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
