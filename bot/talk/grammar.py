"""What the shape of a sentence shows with no model. Only closed classes of words are listed here."""

import re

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
    r"|(?:tell|show|give|remind|teach|walk) (?:me|us)(?:\s|$)|any\w* (?:\w+ ){0,2}(?:on|about)\b)",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"\A[\s,:;!-]*(?:(?:hey|hi|hello|ok|okay|so|please|pls|(?:can|could|would|will) you)(?:[\s,:!.]+|$))*",
    re.IGNORECASE,
)
_REQUEST = re.compile(r"\W*(?:\w+\W+)?(?:(?:can|could|would|will) you|please)\b", re.IGNORECASE)
_POINTER = re.compile(r"\b(?:this|that|it|these|those|here)\b", re.IGNORECASE)
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_REASON = re.compile(
    r"\b(?:because(?: of)?|so that|weil|parce que|porque|omdat|perché)\s+(\S.{3,})", re.I | re.S
)


def without_courtesy(text: str) -> str:
    return _COURTESY.sub("", text).strip()


def is_question(text: str) -> bool:
    prose = _CODE.sub("code", text).strip()
    if re.search(r"[?？؟][^\w]*(?::\w+:\s*)*$|^¿", prose):
        return True
    return bool(_QUESTION.match(without_courtesy(prose)))


def is_open_question(text: str) -> bool:
    """One that yes or no cannot answer."""
    return bool(re.search(rf"\b(?:{_WH})\b", text, re.IGNORECASE))


def may_be_rule(question: str) -> bool:
    """Such as "can you flag any use of moment?", or "Should it fail, never retry" with no question mark."""
    return bool(_REQUEST.match(question)) or (
        not re.search("[?？؟¿]", question) and ("," in question or length(question) > 6)
    )


def is_order(question: str) -> bool:
    """A polite request that asks for no information."""
    asked = without_courtesy(question).rstrip("?？ ")
    wants_answer = is_question(asked) or is_search(asked) or is_open_question(asked)
    return bool(_REQUEST.match(question)) and not (wants_answer or re.search(r"\b(?:me|whether)\b", asked))


def is_sentence(text: str) -> bool:
    """One line that only starts like code, as "timeout=30 on every call" does."""
    bare = re.sub(r"""(["'`]).*?\1|(?:#|//|--).*""", "", text)
    has_prose = re.search(r"\s(?:the|every|must|should|never|always|we|our|because|instead)\s+\w", bare)
    return bool(has_prose) and "\n" not in text.strip() and "```" not in text


def is_search(text: str) -> bool:
    """A word or two, as in "timeouts", or an order to list. "List views are paged" looks the same."""
    said = without_courtesy(text)
    # A modal verb that no clause governs makes the first word part of the subject.
    has_subject = re.match(
        r"\w+ (?:(?!that|which|what|how|why|the|we)\S+ ){1,2}(?:must|should)\b", said, re.I
    )
    is_listing = re.match(r"(?:list|show|search|find|explain)\s", said, re.IGNORECASE)
    return length(text) <= 2 or bool(is_listing and not has_subject)


def opens_with_verb(text: str) -> bool:
    """An auxiliary or a linking one, which makes a subject of the word before."""
    return bool(re.match(rf"(?:{_AUXILIARY}|seems|sounds|feels|might)(?:n['’]t)?\b", text, re.IGNORECASE))


def is_qualified(text: str) -> bool:
    return bool(re.search(r"\?|n['’]t\b|\b(?:but|not|no|only|if|unless|except|in|for|until)\b", text, re.I))


def is_place_or_time(text: str) -> bool:
    """A phrase that is no sentence, such as "only in billing/"."""
    opening = r"(?:(?:yes|no|ok|but|and|only|just|actually)\b[\s,]*)*(?:in|for|under|within|until|till)\s"
    return bool(re.fullmatch(rf"{opening}[^,:;?]+", text, re.IGNORECASE)) and length(text) <= 7


def opens_with_pointer(text: str) -> bool:
    return bool(_POINTER.match(without_courtesy(text)))


def points_back(text: str) -> bool:
    return bool(_POINTER.search(text))


def length(text: str) -> int:
    """In words. A script without spaces has about two characters to each."""
    return len(text.split()) + len(re.findall("[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]", text)) // 2


def reason_in(text: str) -> str | None:
    found = _REASON.search(text)
    return found[1].strip() if found else None
