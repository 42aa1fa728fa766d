"""The review instructions in a `.coderabbit.yaml`. Its other settings are not rules."""

import re
from collections.abc import Iterator
from dataclasses import replace

import yaml

from bot.errors import Refused
from bot.memory.globs import plain_globs
from bot.memory.guidelines.front_matter import unless_everywhere
from bot.memory.guidelines.markdown import read_statements
from bot.memory.guidelines.outline import Guideline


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
