"""reStructuredText as Markdown, line for line, so that one reader serves both and line numbers hold.

Docutils would need Sphinx for the roles and directives that real guides use, and loses line numbers.
"""

import re
import textwrap

from bot.learn.guidelines.rule_words import with_sample, without_caption

_ADORNMENT = re.compile(r"""([=\-~^"'`#*+:._])\1{2,}""")
_BORDER = re.compile(r"\s*=+(?: +=+)+|\s*\+(?:[-=]+\+)+")
_MARKER = re.compile(r"(\s*)([-*+•]|\(?(?:#|\d+|[a-z])\)|(?:#|\d+|[a-z])\.) +(?=\S)")
_DIRECTIVE = re.compile(r"(\s*)\.\.(?:\s+([\w:-]+)::\s*(.*)|\s.*|$)")
_OPTION = re.compile(r"\s*:[\w -]+:(?:\s|$)")
_INLINE = re.compile(
    r"``(.+?)``|(:[\w:+-]+:)?`([^`]+)`(_{0,2})|(?<=\w)_(?=[\s.,;:)]|$)| ?\[[#*\d]\w*\]_", re.S
)
_PROSE = {"note", "warning", "important", "tip", "hint", "caution", "attention", "danger", "error"}
_TITLED_PROSE = {"admonition", "topic", "sidebar", "container", "only", "rst-class"}


def looks_like_rst(text: str) -> bool:
    return "```" not in text and bool(re.search(r"(?m)^\.\. (?:_[^:\n]+:|[\w-]+::)|^#\. |[a-z]::\n\n ", text))


def rst_to_markdown(text: str) -> str:
    lines = [line.expandtabs().rstrip() for line in text.split("\n")]
    _blank_tables(lines)
    _drop_samples(lines)
    _reindent(lines, _mark_titles(lines))
    return "\n\n".join(map(_plain_block, "\n".join(lines).split("\n\n")))


def _plain_block(block: str) -> str:
    """A link's address may have had a line of its own, which is made up for below."""
    plain = _INLINE.sub(_inline, block)
    return plain + "\n" * (block.count("\n") - plain.count("\n"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _block_end(lines: list[str], start: int, indent: int) -> int:
    ends = (at for at in range(start, len(lines)) if lines[at] and _indent(lines[at]) <= indent)
    return next(ends, len(lines))


def _blank_tables(lines: list[str]) -> None:
    inside = False
    for at, line in enumerate(lines):
        inside = bool(line) and (inside or bool(_BORDER.fullmatch(line)))
        if inside:
            lines[at] = ""


def _drop_samples(lines: list[str]) -> None:
    """Code, labels and comments go. A note's text stays, and so does code that ends a sentence."""
    for at, line in enumerate(lines):
        marker = _MARKER.match(line)
        indent = marker.end() if marker else _indent(line)
        directive = _DIRECTIVE.fullmatch(line)
        if directive and (name := (directive[2] or "").lower()) in _PROSE | _TITLED_PROSE:
            _unwrap(lines, at, directive[3] if name in _PROSE else "")
        elif directive or (line.endswith("::") and not _ADORNMENT.fullmatch(line)):
            end = _block_end(lines, at + 1, indent)
            sample = " ".join(each for each in lines[at + 1 : end] if not _OPTION.match(each))
            lines[at:end] = [""] * (end - at)
            if not directive:
                lines[at] = line[:-2].rstrip() if line[:-2].endswith(" ") or line == "::" else line[:-1]
            is_code = not directive or "code" in (directive[2] or "")
            _finish_sentence(lines, at, sample if is_code else "")
        elif line.lstrip().startswith(">>>"):
            while at < len(lines) and lines[at]:
                lines[at], at = "", at + 1


def _unwrap(lines: list[str], at: int, opening: str) -> None:
    """Puts a note's text where its directive stood, so that it does not join a list above it."""
    indent = _indent(lines[at])
    end = _block_end(lines, at + 1, indent)
    body = ["" if _OPTION.match(line) else line for line in lines[at + 1 : end]]
    text = f"{opening}\n" + textwrap.dedent("\n".join(body))
    lines[at:end] = textwrap.indent(text, " " * indent).split("\n")[: end - at]


def _finish_sentence(lines: list[str], below: int, sample: str) -> None:
    """Gives a sentence the sample below it. A bare "Don't do this:" would forbid whatever comes next."""
    at = next((at for at in range(below, -1, -1) if lines[at]), 0)
    if (finished := with_sample(lines[at], sample)) != lines[at]:
        lines[at] += f" `{finished[len(lines[at]) + 1 :]}`"
    elif lines[at].endswith(":") and not _MARKER.match(lines[at]):
        lines[at] = without_caption(lines[at])


def _mark_titles(lines: list[str]) -> set[int]:
    """A title's level is the order in which its adornment first appears."""
    styles: list[tuple[str, bool]] = []
    titles = set()
    for at, line in enumerate(lines):
        if not _ADORNMENT.fullmatch(line):
            continue
        if at and lines[at - 1] and not _ADORNMENT.fullmatch(lines[at - 1]):
            style = (line[0], at > 1 and lines[at - 2] == line)
            styles += [style] * (style not in styles)
            lines[at - 1] = f"{'#' * min(styles.index(style) + 1, 6)} {lines[at - 1].strip()}"
            lines[at] = ""
            titles.add(at - 1)
    lines[:] = ["" if _ADORNMENT.fullmatch(line) else line for line in lines]
    return titles


def _reindent(lines: list[str], titles: set[int]) -> None:
    """Only lists nest by indentation in Markdown, where anything else that is indented reads as code."""
    items: list[int] = []
    previous = ""
    for at, line in enumerate(lines):
        if line:
            marker = None if at in titles else _MARKER.match(line)
            if marker and previous and not items and not previous.endswith(":") and at - 1 not in titles:
                marker = None
            items = [indent for indent in items if indent < _indent(line)]
            text = line.strip().removeprefix("| ")
            # A term, with its definition indented on the next line.
            defines = not marker and not previous and at + 1 < len(lines) and at not in titles
            if defines and _indent(lines[at + 1]) > _indent(line) and len(text.split()) <= 5:
                text = f"{text.rstrip(':')}:" if text[-1] not in ".," else text
            lines[at] = "  " * len(items) + (f"- {line[marker.end() :]}" if marker else text)
            items += [_indent(line)] * bool(marker)
        previous = line


def _inline(found: re.Match[str]) -> str:
    literal, role, text, link = found.groups()
    if literal or not text:
        return f"`{literal}`" if literal else ""
    title = re.sub(r"(?<=\S)\s+<[^<>]*>$", "", text)
    if role in (":pep:", ":rfc:") and title.isdigit():
        return f"{role.strip(':').upper()} {title}"
    return (
        title if link or title != text or role in (":ref:", ":doc:", ":term:") else f"`{text.lstrip('~!')}`"
    )
