"""The bot's own commands, which need no model, and telling a question by its shape."""

import re

from bot.talk.intents import Action, Intent
from bot.talk.threads import Situation

_YES = {"yes", "y", "yep", "yeah", "confirm", "do it", "ja", "oui", "sí", "si"}
_ASSENT = {"ok", "okay", "sure", "👍", "+1"}
"""People also say these to each other, so they confirm only when said to the bot."""
_NO = {"no", "n", "nope", "cancel", "nein", "non", "👎"}
_BUTTONS: dict[str, Action] = {"save": "rule", "remember": "rule", "reject": "reject", "accept": "accept"}
_ON_MEMORY: dict[str, Action] = {
    "forget": "forget", "delete": "forget", "remove": "forget",
    "disable": "disable", "enable": "enable", "widen": "widen", "check": "check",
}  # fmt: skip
_IDS = r"((?:[FM]\d{1,9}\b(?:\s*(?:,|and|&)\s*(?=[FM]\d))?)+)"
_FILLERS = {"it", "this", "that", "the", "please", "now", "pr", "mr", "diff", "change", "one", "more", "time"}
_COURTESY = re.compile(
    r"\A[\s,:;!-]*(?:(?:hey|hi|hello|ok|okay|so|please|pls|(?:can|could|would|will) you)(?:[\s,:!.]+|$))*",
    re.IGNORECASE,
)
_WH = (
    "what|which|who|whom|whose|why|how|where|when"
    "|was|welche[rsn]?|wer|warum|wieso|wie|wo|wann|quel(?:le)?s?|pourquoi|combien|qué|cuál|cómo|dónde|quién"
)
_AUXILIARY = r"(?:is|are|am|was|were|do|does|did|has|have|had|can|could|should|shall|may|must|will|would)"
_SUBJECT = r"(?:i|we|you|it|they|there|this|that|these|those|any\w*|our|my|the|an?)"
_QUESTION = re.compile(
    # "When you call Stripe, …" and "What matters is …" open statements, so those words need a verb next.
    rf"(?:(?:when|where)(?:['’]s| {_AUXILIARY}\b)"
    rf"|(?!when|where|was\b|what (?:we|you|i|matters)\b)(?:{_WH})(?:['’]?s)?\b"
    rf"|(?!(?:do|have) (?:the|an?|this|that|it)\b){_AUXILIARY}(?:n['’]t)? {_SUBJECT}\b"
    r"|(?:is|are|does|did|should)(?:n['’]t)? \w"
    r"|(?:tell|show|give|remind|teach|walk) (?:me|us)(?:\s|$)|any\w* (?:\w+ ){0,2}(?:on|about)\b"
    r"|(?:list|show|search|find|explain)\s(?!\S+ (?:must|should)\b))",
    re.IGNORECASE,
)
_LINKING = re.compile(rf"(?:{_AUXILIARY}|seems|sounds|feels|might)(?:n['’]t)?\b", re.IGNORECASE)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def read_command(text: str, situation: Situation) -> Intent | None:
    said = _COURTESY.sub("", text).strip()
    return (
        _answer(text, situation)
        or _undo(said, situation)
        or _on_memory(said)
        or _on_review(said, situation)
        or _other(text, said)
    )


def ids_in(text: str, letter: str) -> list[str]:
    return list(dict.fromkeys(name.upper() for name in re.findall(rf"\b{letter}\d{{1,9}}\b", text, re.I)))


def is_question(text: str) -> bool:
    prose = _CODE.sub("code", text).strip()
    if re.search(r"[?？؟][^\w]*(?::\w+:\s*)*$|^¿", prose):
        return True
    return bool(_QUESTION.match(_COURTESY.sub("", prose)))


def is_sentence(text: str) -> bool:
    """One line that only starts like code, as "timeout=30 on every call" does."""
    bare = re.sub(r"""(["'`]).*?\1|(?:#|//|--).*""", "", text)
    has_prose = re.search(r"\s(?:the|every|must|should|never|always|we|our|because|instead)\s+\w", bare)
    return bool(has_prose) and "\n" not in text.strip() and "```" not in text


def is_remember(text: str) -> bool:
    """Whatever follows that word is something to keep, even if it holds code or a link."""
    return bool(re.match(r"remember\b(?![(._])", _COURTESY.sub("", text), re.IGNORECASE))


def _explicit(action: Action, text: str = "", **parts: object) -> Intent:
    return Intent(action=action, explicit=True, text=text.strip()).model_copy(update=parts)


def _answer(text: str, situation: Situation) -> Intent | None:
    """A yes or a no. It names no offer if none was made just before."""
    word = re.sub(r"[\s,]*\b(?:please|thanks|go ahead)\b|[.!]", "", text.lower()).strip()
    if situation.is_on_pull and (numbered := re.fullmatch(r"(?:save|confirm) (\d{1,9})", word)):
        return _explicit("confirm", offer=int(numbered[1]))
    pending = situation.pending
    first, *rest = [each for each in re.split(r"[\s,]+", word) if each not in _FILLERS] or [""]
    if verb := _BUTTONS.get(" ".join(rest if first in _YES | _ASSENT else [first, *rest])):
        is_offered = pending and verb in pending.intent.actions
        return _explicit("confirm", others=[verb], offer=pending.id) if pending and is_offered else None
    if word in _ASSENT and situation.addressed:
        is_clear = pending and pending.intent.is_clear
        return _explicit("confirm", offer=pending.id) if pending and is_clear else Intent(action="chat")
    if word in _YES | _NO or (first in _YES and rest in ([], ["do"])):
        return _explicit("decline" if word in _NO else "confirm", offer=pending and pending.id)
    return None


def _undo(said: str, situation: Situation) -> Intent | None:
    """It names nothing if what to undo cannot be told."""
    if not re.fullmatch(r"undo(?: (?:that|this|it|[FM]\d{1,9}))?(?:,? please)?[.!]?", said, re.IGNORECASE):
        return None
    target = next(iter([*ids_in(said, "[FM]"), *situation.last_written]), situation.finding or "")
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
    if words[:1] in (["why"], ["explain"]) and len(rest) == 1 + len(named[:1]) and len(words) <= 3:
        return _explicit("explain", said, findings=named)
    if rest and set(rest) <= {"review", "re-review", "rereview", "look", "again"} and rest != ["look"]:
        return _explicit("again")
    is_order = words[:1] == ["review"] and words[1:2] in (["this"], ["my"], ["the"])
    is_order = is_order and (len(words) <= 4 or words[2] in ("pr", "mr"))
    is_fixed = rest == ["fixed"] or re.fullmatch(
        r"fixed (?:in|by|with) [0-9a-f]{7,40}\W*", said, re.IGNORECASE
    )
    return _explicit("again") if is_order else _explicit("fixed") if is_fixed and situation.review else None


def _verdict(said: str, situation: Situation) -> Intent | None:
    found = re.match(rf"(reject|accept|dismiss)\b(?![-./(]\w)\s*{_IDS}?([\s,:;.!-]*)(.*)", said, re.I | re.S)
    # "Reject uploads over 5 MB" is a rule, unless it is written under a finding.
    if not (found and (found[2] or situation.review)):
        return None
    note = found[4] if set(re.findall(r"\w+", found[4].lower())) - _FILLERS else ""
    action: Action = "accept" if found[1].lower() == "accept" else "reject"
    # The word can also be a sentence's subject, as in "Accept header is parsed upstream".
    runs_on = note and not (found[2] or found[3].strip())
    if runs_on and (action == "accept" or _LINKING.match(note) or note.endswith("?")):
        return None
    return _explicit(action, note, findings=ids_in(found[2] or "", "F"))


def _other(text: str, said: str) -> Intent | None:
    if lesson := re.fullmatch(r"remember(?: that\b|:)\s+(\S.*[^?])", said, re.I | re.S):
        return _explicit("rule", lesson[1])
    if re.fullmatch(r"remember (?:this|that|it)(?: thread| discussion)?\W*", said, re.IGNORECASE):
        return _explicit("discussion")
    words = set(re.findall(r"\w+", said.lower()))
    if not words and not re.match(r"\s*(?:hi|hey|hello|\?|$)", text, re.IGNORECASE):
        return Intent(action="chat")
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
    return _explicit("help") if is_about_the_bot or words <= {"help", "there"} else None
