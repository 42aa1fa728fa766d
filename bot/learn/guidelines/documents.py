"""One guideline file of any format: its statements, and the other files that it points to."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import yaml

from bot.errors import Refused
from bot.learn.guidelines.front_matter import unless_everywhere
from bot.learn.guidelines.markdown import read_statements
from bot.learn.guidelines.outline import Guideline
from bot.learn.guidelines.rst import looks_like_rst, rst_to_markdown
from bot.memory.globs import plain_globs

# CodeRabbit's settings: only its review instructions are rules.


def is_coderabbit(name: str) -> bool:
    return bool(re.search(r"(?i)coderabbit[^/]*\.ya?ml$", name))


def read_coderabbit(text: str, name: str) -> list[Guideline]:
    reviews = _at(_parsed(text, name), "reviews")
    statements = list(_statements(_at(reviews, "instructions"), ()))
    for item in _items(_at(reviews, "path_instructions")):
        path = _at(item, "path")
        globs = [glob for each in _one_or_many(path) for glob in plain_globs(_string(each))]
        if not globs:
            raise Refused(
                f"{name}, line {item.start_mark.line + 1}: these instructions need a `path`. Add one."
            )
        if all(glob.startswith("!") for glob in globs):
            globs.insert(0, "**")
        statements += _statements(_at(item, "instructions"), unless_everywhere(globs))
    for check in _items(_at(reviews, "pre_merge_checks", "custom_checks")):
        if _string(_at(check, "mode")) != "off":
            statements += _statements(_at(check, "instructions"), ())
    return statements


def named_guides(text: str, name: str) -> list[str]:
    """The globs of the files that CodeRabbit is told to read as guidelines."""
    patterns = _at(_parsed(text, name), "knowledge_base", "code_guidelines", "filePatterns")
    return [glob for pattern in _items(patterns) for glob in plain_globs(_string(pattern))]


def _parsed(text: str, name: str) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise Refused(f"{name} is not valid YAML{where}. Correct it and try again.") from None
    return node


def _at(node: yaml.Node | None, *keys: str) -> yaml.Node | None:
    for key in keys:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        node = next((value for name, value in pairs if name.value == key), None)
    return node


def _items(node: yaml.Node | None) -> list[yaml.Node]:
    return list(node.value) if isinstance(node, yaml.SequenceNode) else []


def _one_or_many(node: yaml.Node | None) -> list[yaml.Node]:
    return _items(node) or ([node] if node else [])


def _string(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) and not node.tag.endswith(":null") else ""


def _statements(node: yaml.Node | None, paths: tuple[str, ...]) -> Iterator[Guideline]:
    for each in _one_or_many(node):
        if not isinstance(each, yaml.ScalarNode):
            continue
        text = _string(each)
        if each.style != "|":
            # Folding joins a list's lines into one, and leaves a single break between paragraphs.
            text = re.sub(r"\n(?=\S)", "\n\n", text)
            if re.search(r"(?m)(?:^|[:.] )[-*] \S", text):
                text = re.sub(r"(?<=\S) ([-*] )(?=[A-Z`*])", r"\n\1", text)
        first = each.start_mark.line + (each.style in ("|", ">"))
        for statement in read_statements(text, all_rules=True):
            line = first + (statement.line if each.style == "|" else 1)
            yield replace(statement, line=line, paths=paths)


# Files of prose, and their links.

PROSE_SUFFIXES = (".md", ".mdc", ".mdx", ".markdown", ".rst", ".txt")
_FILE = r"[^\s`<>()\[\]\"']+\.(?:mdc?|mdx|markdown|rst|txt)"
_HIDDEN = re.compile(r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|<!--.*?-->", re.M | re.S)
_IMPORT = re.compile(
    r"`[^`\n]*`|(?:(?<![^\s(*])@|^\.\. include:: +)"
    r"((?:\\ |[^\s`<>()\[\]])+?\.(?:mdc?|mdx|markdown|rst|txt))(?![\w/-])"
    r"|^@([\w./-]*\.\w+rules)$",
    re.M | re.I,
)
_LINK = re.compile(
    rf"\[([^\[\]]*)\](?:\(<?|: *)(?:mdc:)?({_FILE})|`([^`<]*)<({_FILE})>`_|`({_FILE})`"
    r"|:doc:`(?:([^`<]*)<)?([\w./-]+)>?`",
    re.I,
)
_GUIDE = re.compile(
    r"(?i)guideline|convention|(?<![a-z])(?:style|standards?|rules)(?![a-z])|styleguide|best.practices"
    r"|checklist|(?:coding|code|review|testing|topic|develop\w+|contribut\w+).guide"
)
_PRESENTS = re.compile(
    r"(?i)\b(?:follow|adhere to|comply with|conform to|obey|guidelines|conventions|standards|rules|style)\b"
)
_NEVER_A_GUIDE = re.compile(r"(?i)conduct|change(?:log|s\.)|licen[sc]e|template|/skill\.md$|requirements")


def statements_of(text: str, name: str) -> list[Guideline]:
    """Every statement in the file, with the reason on each that is no rule."""
    text = re.sub(r"\r\n?", "\n", text)
    if is_coderabbit(name):
        return read_coderabbit(text, name)
    suffix = PurePosixPath(name).suffix.lower()
    is_rst = suffix == ".rst" or (suffix in ("", ".txt") and looks_like_rst(text))
    return read_statements(rst_to_markdown(text) if is_rst else text)


def imports_in(text: str) -> list[str]:
    """What `@file` and `.. include::` pull in. `@package.json` holds no rules, and is passed over."""
    found = (first or second for first, second in _IMPORT.findall(_HIDDEN.sub("", text.replace("\r", ""))))
    return list(dict.fromkeys(name.replace("\\ ", " ") for name in found if name))


def guides_linked_in(text: str) -> Iterator[str]:
    """Links that the link's name, its sentence or its heading presents as more guidelines."""
    heading = ""
    for line in _HIDDEN.sub("", text).split("\n"):
        if line.startswith("#"):
            heading = line if line.startswith("##") else ""
        for link in _LINK.finditer(line):
            target = unquote(link[2] or link[4] or link[5] or f"{link[7]}.rst")
            title = link[1] or link[3] or link[6] or ""
            sentence = line[: link.start()].rpartition(". ")[2] + line[link.end() :].partition(". ")[0]
            heads_a_bullet = re.fullmatch(r"\s*(?:[-*+]|\d+\.)\W*", line[: link.start()])
            named = _GUIDE.search(f"{title} {target}") or (heads_a_bullet and _GUIDE.search(heading))
            presented = len(sentence) < 200 and _PRESENTS.search(sentence)
            if (named or presented) and not _NEVER_A_GUIDE.search(target):
                yield target


def resolve(referrer: str, target: str) -> str | None:
    """The target's path from the top, or None if it lies outside."""
    if re.match(r"~|[A-Za-z][\w+.-]*:", target):
        return None
    path = posixpath.normpath(posixpath.join(posixpath.dirname(referrer), target).lstrip("/"))
    return None if path.split("/")[0] == ".." else path
