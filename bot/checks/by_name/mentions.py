"""The pieces of code that a rule's sentence names."""

import re
from dataclasses import dataclass

from bot.checks.by_name.vocabulary import is_keyword
from bot.diffs.languages import language_of

_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*\)"
_SEPARATOR = r"(?:\.|::|->|\\|\#)"
_WORD = r"[A-Za-z_$][\w$]*"
_CANDIDATE = re.compile(
    rf"""`+(?P<quoted>[^`\n]+)`+
      | (?<![\w'"])["'“‘](?P<string>[\w@./:-]+)["'”’](?!\w)
      | https?://\S+ | \b(?:e\.g|i\.e)\b\.?
      | (?<![\w'’@.$/-])(?P<bare>
            (?:@?\w[\w.-]*/)+[\w.-]*\w(?![(\w])
          | (?:new\ (?=[A-Z][\w.]*\())?[@.:]?{_WORD}(?:{_SEPARATOR}{_WORD}|-\w+)*
            (?:\.\*|!(?=[ (,.;]))?(?:{_ARGUMENTS}|=(?:[\w"'.]*[\w"'])?)?(?![\w'’]) )""",
    re.X,
)
_SHAPE = re.compile(
    r"(?:(?:new|await) )?(?P<name>[@.:~#<]*[\w$][\w$@./\\:#>*-]*[!?]?)(?:\((?P<arguments>.*)\))?;?", re.S
)
_IMPORT = re.compile(
    r"from (?P<module>[\w.]+) import (?P<member>\w+)|(?:import|using|use|require|#include)[ (]"
    r"(?:.* from )?[\"'<]?(?P<name>[\w@./:\\-]+)[\"'>]?\)?;?"
)
_LOOKS_LIKE_CODE = re.compile(r"[_($@=\\]|::|->|\w[.#][\w*]|[a-z][A-Z]|^[.:]\w|!$|^[A-Z]{2,}[a-z]{2}")
_PRODUCTS = re.compile(r"(?:Java|Type)Script|Git(?:Hub|Lab)|(?:Node|Next|Vue)\.js|\w+SQL|\w+DB|iOS|macOS")


@dataclass(frozen=True, slots=True)
class Mention:
    text: str
    start: int
    end: int
    name: str
    """Empty if the text is more than a name or a call."""
    arguments: str | None = None
    is_code: bool = True
    """False for an ordinary word, which only its place in the sentence can show to be a name."""
    is_import: bool = False


def mentions_in(text: str) -> list[Mention]:
    """Every word of the text, and every piece of code as one."""
    found = []
    for candidate in _CANDIDATE.finditer(text):
        if code := (candidate["quoted"] or candidate["string"] or candidate["bare"] or "").strip():
            is_code = not candidate["bare"] or bool(
                _LOOKS_LIKE_CODE.search(code) and not _PRODUCTS.fullmatch(code)
            )
            found.append(_mention(code, *candidate.span(), is_code=is_code))
    return found


def _mention(code: str, start: int, end: int, *, is_code: bool) -> Mention:
    if imported := _IMPORT.fullmatch(code):
        name = imported["name"] or f"{imported['module']}.{imported['member']}"
        return Mention(code, start, end, name, is_import=True)
    shape = _SHAPE.fullmatch(code)
    if shape is None or (shape["arguments"] is None and is_keyword(shape["name"])):
        return Mention(code, start, end, "", is_code=is_code)
    name = shape["name"].strip("<>").replace("#", ".").lstrip(":")
    return Mention(code, start, end, name, shape["arguments"], is_code)


def is_file_name(mention: Mention) -> bool:
    """`settings.py` is one, and `console.log()` and `moment.js` are not."""
    stem, dot, extension = mention.name.rpartition(".")
    if (
        mention.arguments is not None
        or not dot
        or extension in ("log", "env", "text", "lock", "key", "h", "sum")
    ):
        return False
    is_library = extension == "js" and bool(stem) and "/" not in stem and "." not in stem
    return extension.islower() and language_of(mention.name) is not None and not is_library


def code_names(rule_text: str) -> list[str]:
    """The functions, classes and modules that the rule names, in order, without paths or ordinary words."""
    names = (
        mention.name.strip("@.!*")
        for mention in mentions_in(rule_text)
        if mention.is_code and mention.name and "/" not in mention.name and not is_file_name(mention)
    )
    return list(dict.fromkeys(name for name in names if re.match(r"[A-Za-z_$].", name)))
