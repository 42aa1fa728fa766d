"""Rows of JSON Lines and of CodeRabbit's learnings CSV, and the entry that a row makes."""

import csv
import io
import json
import re
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import PurePath

from pydantic import ValidationError

from bot.errors import Refused
from bot.learn.imports.entries import Entry
from bot.memory.drafts import Draft, clean, clean_check, clean_note
from bot.memory.json_export import Record
from bot.memory.records import Scope

Rows = list[tuple[int, object]]

_SCOPE_KEYS = {
    "repo": "repo repos repository repositories reponame project",
    "paths": "paths path glob globs file files filepath filepattern pattern patterns folder folders dir "
    "directory directories applyto appliesto include exclude",
    "language": "language languages lang langs",
    "conversation": "conversation channel private",
    "repo`, `paths` or `language": "scope scopes",
}
_MEANT = {word: field for field, words in _SCOPE_KEYS.items() for word in words.split()}
_APPLIES_TO = re.compile(r"Applies to (\S+(?:, ?\S+)*) : (.+)", re.S)


def json_rows(text: str) -> Rows:
    rows: Rows = []
    for number, line in enumerate(re.split(r"\r\n?|\n", text), 1):
        if line.strip():
            try:
                rows.append((number, json.loads(line.lstrip("\ufeff"))))
            except (ValueError, RecursionError):
                rows.append((number, None))
    return rows


def learning_rows(text: str, name: str, scope: Scope) -> Rows:
    """Columns are found by name, since exports differ. A spreadsheet may add a title or change the comma."""
    header = re.search(
        r'(?im)(?:^|(?<=\r))(?:[^\r\n]*[,;\t|])?[" ]*learnings?[" ]*(?=[,;\t|\r]|$)[^\r\n]*', text
    )
    if not header:
        raise Refused(f"{name} has no `Learning` column. Import the CSV that CodeRabbit exports.")
    above = len(text[: header.start()].splitlines())
    reader = csv.reader(
        io.StringIO(text[header.start() :], newline=""),
        delimiter=max(",;\t|", key=header[0].count),
        skipinitialspace=True,
    )
    rows: Rows = []
    try:
        columns = [re.sub(r"[^a-z]", "", title.lower()).removesuffix("s") for title in next(reader)]
        line = above + reader.line_num + 1
        for cells in reader:
            row = dict(zip(columns, map(str.strip, cells), strict=False))
            if any(map(str.strip, cells[len(columns) :])):
                rows.append(
                    (line, Refused("It has more cells than the header. Quote text that holds a comma."))
                )
            elif any(row.values()) and row.get("learning", "").lower() != "learning":
                rows.append((line, _learning(row, scope)))
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise Refused(
            f"{name} is not valid CSV at line {above + reader.line_num} ({error}). Export it again."
        ) from None
    return rows


def _learning(row: dict[str, str], scope: Scope) -> object:
    text, url = row.get("learning", "").replace("\r\n", "\n"), row.get("url", "")
    if re.fullmatch(r"[A-Za-z]+:?", text):
        return Refused(f"“{text[:40]}” is one word, not a learning. Take that row out.")
    repo = next((cell.lower() for title, cell in row.items() if _meant_by(title) == "repo"), "")
    if repo and "/" not in repo:
        linked = re.match(r"https?://[^/]+/(.+?)/(?:-/)?(?:pull|merge_requests)/", url.lower())
        owner = (linked[1] if linked else scope.repo or "").rpartition("/")[0]
        if not owner:
            return Refused(
                f"Its repository, {repo[:60]}, has no owner. Name one with --repo OWNER/{repo[:60]}."
            )
        repo = f"{owner}/{repo}"
    # `File` is where the point came up. Only "Applies to" says where it holds.
    applies = _APPLIES_TO.fullmatch(text)
    seen_in, pull = row.get("file") or row.get("filepath"), row.get("pullrequest")
    return {
        "text": applies[2] if applies else text,
        "paths": applies[1] if applies else None,
        "repo": repo,
        "rationale": f"Learned on {seen_in}" if seen_in else None,
        "author": row.get("createdby"),
        "source": "CodeRabbit" + (f", pull request {pull}" if pull else ""),
        "source_url": url if re.match("https?://", url) else None,
    }


@lru_cache(maxsize=256)
def _meant_by(key: str) -> str | None:
    word = re.sub(r"[^a-z]", "", key.lower())
    same = (field for field in Record.model_fields if field.replace("_", "") == word)
    close = get_close_matches(word, _MEANT, 1, 0.75) if len(word) <= 30 else []
    parts = (part for part in re.findall(r"[a-z]+", re.sub("([a-z])([A-Z])", r"\1 \2", key).lower()))
    named = [
        part for part in parts if part in ("repo", "repository", "path", "paths", "glob", "globs", "scope")
    ]
    return next(same, None) or next((_MEANT[each] for each in (*close, *named)), None)


def _refuse_mistaken_keys(row: dict[str, object]) -> None:
    """Other unknown fields are ignored, but ignoring one of these would make the rule apply more widely."""
    for key, value in row.items():
        if key in Record.model_fields or not value:
            continue
        if (meant := _meant_by(key)) and not row.get(meant):
            raise Refused(f"`{key[:40]}` is not a field. Call it `{meant}`, or take it out.")
        for inner in value if isinstance(value, dict) else ():
            if (meant := _meant_by(inner)) in _SCOPE_KEYS and not row.get(meant):
                raise Refused(f"`{key[:40]}` is not a field. Move its `{inner[:40]}` up, as `{meant}`.")


def entry_of(row: object, name: str, scope: Scope) -> Entry:
    if isinstance(row, Refused):
        raise row
    if not isinstance(row, dict):
        raise Refused('It is not a JSON object. Write one on each line, such as {"text": "Use UTC."}.')
    _refuse_mistaken_keys(row)
    try:
        record = Record.model_validate(row | {"type": str(row.get("type") or "convention").lower()})
    except ValidationError as error:
        problem = error.errors()[0]
        raise Refused(f"`{problem['loc'][0]}`: {problem['msg']}.") from None
    for text in (record.author, *(part for event in record.history for part in (event.before, event.after))):
        clean_note(text)
    paths = [record.paths] if isinstance(record.paths, str) else record.paths
    check = record.check
    draft = Draft(
        text=record.text,
        type=record.type or "convention",
        scope=replace(
            scope,
            repo=record.repo or scope.repo,
            paths=tuple(paths or scope.paths),
            language=record.language or scope.language,
            conversation=record.conversation or scope.conversation,
        ),
        rationale=record.rationale,
        source=record.source if "source" in record.model_fields_set else PurePath(name).name,
        source_url=record.source_url,
        kind=record.kind,
        rule=record.rule,
        check=clean_check(check) if check else None,
        synthetic=record.synthetic,
        said_by=clean_note(record.said_by),
        until=record.until,
        severity=record.severity,
        cues=tuple(record.cues or ()),
        code=record.code,
    )
    return Entry(clean(draft), record, name)
