"""Splits a guidelines file (AGENTS.md, CONTRIBUTING.md, .cursorrules) into its rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from bot.learn.guidelines.front_matter import split_front_matter
from bot.learn.guidelines.outline import Guideline, GuideOutline
from bot.learn.guidelines.rule_words import (
    DANGLING,
    IMPERATIVE,
    NEGATED,
    OBLIGATION,
    ends_in_colon,
    has_substance,
    is_english,
    is_label,
    is_negative,
    is_unfinished,
    plain,
    split_lead,
    states_a_rule,
    with_sample,
    without_caption,
)

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_COMMENT = re.compile(r"(`[^`\n]*`|\\<)|<!--.*?(?:-->|\Z)", re.S)
_TAG = re.compile(r"(`[^`\n]*`)|</?[A-Za-z][^<>\n]*>")
# Markdown inside a wrapper such as <rules> is only parsed once the wrapper is gone.
_WRAPPER = re.compile(r"^[ \t]*</?(?!pre|script|style)[A-Za-z][^<>\n]*>[ \t]*$", re.M)
_CHECKBOX = re.compile(r"\[[ xX]\]\s+")
_BOLD_LINE = re.compile(r"(\*\*|__)([^*]{1,60})\1")
_PLAIN_BULLET = re.compile(r"[•◦▪–]\s+")
_SENTENCE_GAP = re.compile(r"(`[^`]*`)|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-Z])")
_REFERS_BACK = re.compile(
    r"(?i)\b(?:it|its|they|them|this|that|these|those|so|one|there|instead|otherwise|then|but|except\w*)\b"
)
_ONLY_IMPORTS = re.compile(r"(?:[\w ]{1,30}:? )?@\S+\.\w+(?: @\S+)*")


def read_statements(text: str, *, all_rules: bool = False) -> list[Guideline]:
    """Rules and descriptions, in the order of the file. One repeated under a heading is given once."""
    body, paths = split_front_matter(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff").replace("\xa0", " ")))
    # Wording tells rules from descriptions only in English. Elsewhere, keeping too much loses nothing.
    top = GuideOutline(all_rules=all_rules or not is_english(re.sub(r"(?s)```.*?```|`[^`\n]*`", "", body)))
    rules: dict[tuple[str, tuple[str, ...]], Guideline] = {}
    for rule in _in_blocks(SyntaxTreeNode(_PARSER.parse(_WRAPPER.sub("", body))).children, top):
        rules.setdefault((rule.text, rule.titles), replace(rule, paths=paths))
    return list(rules.values())


def _in_blocks(blocks: Sequence[SyntaxTreeNode], place: GuideOutline) -> Iterator[Guideline]:
    lead = None
    for index, block in enumerate(blocks):
        here, lead = place.introduced_by(lead) if lead else place, None
        if block.type == "heading":
            place = place.under(int(block.tag[1]), plain(_text(block)))
        elif block.type == "paragraph" and (title := _bold_title(block)):
            place = place.under(7, title)
        elif block.type in ("paragraph", "html_block"):
            statements = _statements(block)
            following = blocks[index + 1] if index + 1 < len(blocks) else None
            if statements and following and _leads_into(statements[-1][0], following):
                last, line = statements.pop()
                first, lead = split_lead(last)
                statements += [(first, line)] if first else []
            elif statements:
                last, line = statements.pop()
                last = without_caption(_with_code(last, following) if following else last)
                statements += [(last, line)] if last else []
            yield from _in_statements(statements, here)
        elif _is_list(block):
            for item in block.children:
                yield from _in_item(item, here)
        elif block.type == "table":
            yield from _in_table(block, here)
        elif block.type == "blockquote":
            yield from _in_blocks(block.children, here)


def _leads_into(text: str, following: SyntaxTreeNode) -> bool:
    if _is_list(following):
        return ends_in_colon(text) or is_unfinished(text)
    return following.type == "paragraph" and ends_in_colon(text) and is_unfinished(text)


def _in_statements(statements: list[tuple[str, int]], place: GuideOutline) -> Iterator[Guideline]:
    """Plain lines, where a line such as "Never:" governs those after it."""
    here = place
    for index, (text, line) in enumerate(statements):
        if ends_in_colon(text) and index + 1 < len(statements):
            here = place.introduced_by(text)
        elif bullet := _PLAIN_BULLET.match(text):
            yield here.guideline(text[bullet.end() :], line)
        elif has_substance(text) and not _ONLY_IMPORTS.fullmatch(text):
            yield here.guideline(text, line, is_rule=here.takes_prose(text))


def _in_item(item: SyntaxTreeNode, place: GuideOutline) -> Iterator[Guideline]:
    text, strays = "", _strays(item)
    for block in item.children:
        if block.type != "paragraph":
            text = _with_code(text, block)
        elif not text or without_caption(_text(block)) or _precedes_a_list(block):
            text = f"{text} {_text(block)}".strip()
    text = text.removesuffix(" ".join(stray for stray, _ in strays)).strip()
    if checkbox := _CHECKBOX.match(text):
        # "I have added tests" is a form to fill in.
        text = "" if text[checkbox.end() :].startswith(("I ", "I'", "I’", "My ")) else text[checkbox.end() :]
    children = [child for block in item.children if _is_list(block) for child in block.children]
    is_title = len(text.split()) <= 4 and not states_a_rule(text)
    is_lead = bool(children) and (is_title or ends_in_colon(text) or is_unfinished(text))
    own_text = text if len(item.children) == 1 and not ends_in_colon(text) else without_caption(text)
    own_text = split_lead(text)[0] if is_lead else own_text
    if has_substance(own_text) and not _ONLY_IMPORTS.fullmatch(text):
        yield place.guideline(own_text, _line(item), is_rule=place.takes_item(own_text))
    for child in children:
        # Under a whole rule, a child may be a detail or an instance of what the rule forbids.
        own = _text(child.children[0]) if child.children else ""
        stands_alone = not is_lead and (NEGATED.match(own) if is_negative(text) else states_a_rule(own))
        yield from _in_item(child, place if stands_alone or not has_substance(text) else place.led_by(text))
    yield from _in_statements(strays, place)


def _strays(item: SyntaxTreeNode) -> list[tuple[str, int]]:
    """Plain rules on the lines after a bullet, which Markdown would join to it."""
    if [block.type for block in item.children] != ["paragraph"]:
        return []
    lines = [" ".join(line.split()) for line in item.children[0].children[0].content.split("\n")]
    unfinished = lines[0].endswith((".", "!", ":", ",", ";")) or DANGLING.search(lines[0])
    if unfinished or not all(line[:1].isupper() and states_a_rule(line) for line in lines[1:]):
        return []
    return [(line, _line(item) + offset) for offset, line in enumerate(lines[1:], 1)]


def _in_table(table: SyntaxTreeNode, place: GuideOutline) -> Iterator[Guideline]:
    header, *rows = (row for section in table.children for row in section.children)
    titles = [plain(_text(cell)) for cell in header.children]
    of_rules = any(
        is_negative(title) or re.search(r"(?i)\b(?:rule|convention|guideline|instead)", title)
        for title in titles
    )
    for row in rows:
        cells = [
            (title, _text(cell)) for title, cell in zip(titles, row.children, strict=True) if _text(cell)
        ]
        in_words = not place.is_reference and any(OBLIGATION.search(cell) for _, cell in cells)
        if cells:
            text = "; ".join(f"{title}: {cell}" if title else cell for title, cell in cells)
            yield place.guideline(text, _line(row), is_rule=of_rules or in_words)


def _statements(block: SyntaxTreeNode) -> list[tuple[str, int]]:
    """A paragraph as one statement, or as one a line where it is plainly a list without bullets."""
    source = _TAG.sub(r"\1", block.content) if block.type == "html_block" else block.children[0].content
    if block.type == "html_block" and re.match(r"\s*<(?:pre|script|style)\b", block.content):
        return []
    source = _COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), source)
    numbered = [(" ".join(text.split()), line) for line, text in enumerate(source.split("\n"), _line(block))]
    lines = [(text, line) for text, line in numbered if text and not text.startswith(("[!", "//"))]
    has_stops = any(text.endswith((".", "!")) for text, _ in lines)
    statements: list[tuple[list[str], int]] = []
    for text, line in lines:
        if statements and not _starts_a_statement(text, statements[-1][0][-1], has_stops=has_stops):
            statements[-1][0].append(text)
        else:
            statements.append(([text], line))
    return [piece for texts, line in statements for piece in _sentences(texts, line)]


def _starts_a_statement(text: str, previous: str, *, has_stops: bool) -> bool:
    """Whether a line break separates two rules that have no full stop, or only wraps a sentence."""
    if any(
        line[0] == "@" and _ONLY_IMPORTS.fullmatch(line) for line in (text, previous) if line[-1] != "."
    ) and (not has_stops or previous[0] == "@" or previous.endswith(".")):
        return True
    if _PLAIN_BULLET.match(text) or (ends_in_colon(previous) and is_unfinished(previous)):
        return True
    if previous.endswith((".", "!", "?", ",", ";")) or DANGLING.search(previous):
        return False
    if text[0].isupper():
        return not has_stops or bool(IMPERATIVE.match(text)) or is_label(text) or is_label(previous)
    return not has_stops and previous[0].islower() and bool(IMPERATIVE.match(text))


def _sentences(texts: list[str], line: int) -> Iterator[tuple[str, int]]:
    """Splits where a sentence opens a new rule. Going by sentences, not lines, survives re-wrapping."""
    text = "\n".join(texts)
    start = 0
    for gap in _SENTENCE_GAP.finditer(text):
        if not gap[1] and _opens_a_rule(text[gap.end() : gap.end() + 200].replace("\n", " ")):
            yield text[start : gap.start()].replace("\n", " "), line
            line += text.count("\n", start, gap.end())
            start = gap.end()
    yield text[start:].replace("\n", " "), line


def _opens_a_rule(ahead: str) -> bool:
    sentence = re.split(r"(?<=[.!?]) ", ahead, maxsplit=1)[0]
    return states_a_rule(sentence) and not _REFERS_BACK.search(sentence)


def _with_code(text: str, following: SyntaxTreeNode) -> str:
    return with_sample(text, following.content) if following.type in ("fence", "code_block") else text


def _bold_title(paragraph: SyntaxTreeNode) -> str | None:
    bold = _BOLD_LINE.fullmatch(_text(paragraph))
    if bold and not bold[2].endswith(":") and (is_unfinished(bold[2]) or not states_a_rule(bold[2])):
        return bold[2]
    return None


def _precedes_a_list(block: SyntaxTreeNode) -> bool:
    return block.next_sibling is not None and _is_list(block.next_sibling)


def _is_list(block: SyntaxTreeNode) -> bool:
    return block.type in ("bullet_list", "ordered_list")


def _text(block: SyntaxTreeNode) -> str:
    source = block.children[0].content if block.children and block.children[0].type == "inline" else ""
    return " ".join(_COMMENT.sub(lambda found: found[1] or "", source).split())


def _line(block: SyntaxTreeNode) -> int:
    return block.map[0] + 1 if block.map else 1
