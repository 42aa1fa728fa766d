"""Bytes or a paste become a `Diff`: decode, repair, parse, squash, redact, classify."""

import re
from collections.abc import Iterator
from itertools import groupby, islice
from typing import IO

from unidiff.patch import Hunk as ParsedHunk

from bot.diffs.draft import DraftFile
from bot.diffs.fences import TextBlock, split_blocks
from bot.diffs.hunks import CUT_OFF
from bot.diffs.languages import is_source, language_of
from bot.diffs.parse import parse
from bot.diffs.paste import repair, split_lines
from bot.diffs.series import commit_message, squash
from bot.diffs.skips import skip_reason
from bot.diffs.snippets import guess_language, read_snippet, shebang_language
from bot.diffs.types import Diff, FileDiff, Hunk, Line, Mark
from bot.errors import Refused
from bot.redact import redact
from bot.text import decode

MAX_BYTES = 5 * 1024 * 1024
MAX_LINES = 100_000

_CHUNK = 64 * 1024
_FILE_START = re.compile(rb"(?<=\n)(?=diff --git )")
_STAT = re.compile(r" \| +(?:\d+ ?[-+]*|Bin\b.*)$|^ ?\d+ files? changed|^(?:\d+\t\d+|[AMD]|R\d+)\t\S")
_PLAIN_DIFF = re.compile(r"\d+(?:,\d+)?[acd]\d+(?:,\d+)?")
_LOOKED_AT = 40_000


def check_size(size: int, lines: int) -> None:
    if size > MAX_BYTES or lines > MAX_LINES:
        limit = f"{MAX_BYTES // 2**20} MB" if size > MAX_BYTES else f"{MAX_LINES:,} lines"
        raise Refused(
            f"This change is too large: the limit is {limit}. Send it in parts, such as `git diff -- FOLDER`."
        )


def read_limited(stream: IO[bytes]) -> bytes:
    data, lines = bytearray(), 0
    while chunk := stream.read(_CHUNK):
        data += chunk
        lines += chunk.count(b"\n")
        check_size(len(data), lines)
    return bytes(data)


def read_diff(source: bytes | str, *, pasted: bool = True, name: str | None = None) -> Diff:
    """`pasted=False` is for a forge's exact output. `name` only hints at the language of a snippet."""
    text = _text(source)
    if not text.strip():
        raise Refused("There is nothing to review: the input is empty. Send a diff, some code or a link.")
    lines = repair(text) if pasted else split_lines(text)
    check_size(0, len(lines))
    blocks = split_blocks(lines) if pasted else [TextBlock(lines)]
    parsed = parse(blocks, pasted=pasted)
    files = squash(parsed.files, newest_first=parsed.newest_first)
    if not files and pasted:
        language = language_of(name) if name else None
        # The fences in an uploaded source file are part of its code.
        whole = language and is_source(language) and not lines[0].startswith("```")
        files = _snippets([TextBlock(lines)] if whole else blocks, language)
    if not files:
        raise Refused(
            "This is neither a diff nor code. Send the output of `git diff`, a code block or a link."
        )
    diff = read_files(files)
    if pasted and all(file.unreadable and not file.hunks for file in diff.files):
        raise Refused(f"No changed line could be read: {diff.files[0].unreadable}.")
    messages = dict.fromkeys(map(redact, filter(None, map(commit_message, parsed.preambles))))
    return Diff(diff.files, tuple(messages))


def read_files(files: list[DraftFile]) -> Diff:
    """Redact and classify files that are already parsed."""
    # One pass over everything: a key spans lines, and a pass for each file would be slow with thousands.
    redacted = iter(redact("\n".join(text for file in files for text in _exposed(file))).split("\n"))
    return Diff(tuple(_finish(file, redacted) for file in files))


def looks_like_code(text: str) -> bool:
    """Whether a chat message holds a diff or a snippet, as against a question or prose."""
    blocks = split_blocks(repair(text[:_LOOKED_AT]))
    if any(file.hunks or file.path for file in parse(blocks, pasted=True).files):
        return True
    return any(read_snippet(block, None) for block in blocks)


def _text(source: bytes | str) -> str:
    data = source if isinstance(source, bytes) else source.encode(errors="replace")
    check_size(len(data), data.count(b"\n"))
    if isinstance(source, str):
        return data.decode("utf-8-sig")
    # Git copies each file's bytes as they are, so the files of one diff can differ in their encoding.
    runs = groupby(_FILE_START.split(data), bytes.isascii)
    text = "".join(decode(part) for alike, run in runs for part in ([b"".join(run)] if alike else run))
    # `git diff --text` may hold any byte, but a real binary has no hunk header.
    if "\0" in text and "@@ -" not in text:
        raise Refused("This is a binary file, not a diff. Send the output of `git diff` as text.")
    return text


def _snippets(blocks: list[TextBlock], language: str | None) -> list[DraftFile]:
    lines = [line[-300:].rstrip() for block in blocks for line in block.lines[:500] if line.strip()]
    if any(_PLAIN_DIFF.fullmatch(line) for line in lines) and any(line[0] in "<>" for line in lines):
        raise Refused("This diff is not in the unified format. Send the output of `git diff` or `diff -u`.")
    files = [file for block in blocks if (file := read_snippet(block, language))]
    stats = sum(bool(_STAT.search(line)) for line in lines)
    if stats and (not files or stats * 2 > len(lines)):
        raise Refused("This lists changed files but not their changes. Send the full output of `git diff`.")
    return files


def _exposed(file: DraftFile) -> Iterator[str]:
    yield f"path {file.path or ''}"
    yield f"path {file.old_path or ''}"
    for hunk in file.hunks:
        yield f"@@ - @@ {hunk.section_header}"
        yield "\n".join([line.line_type + line.value for line in hunk])


def _finish(file: DraftFile, redacted: Iterator[str]) -> FileDiff:
    path, old_path = (next(redacted).removeprefix("path ") or None for _ in range(2))
    hunks = tuple(_redacted_hunk(hunk, redacted) for hunk in file.hunks)
    skipped = skip_reason(file)
    return FileDiff(
        path=path,
        language=_language(file, hunks),
        hunks=hunks,
        change=file.change,
        old_path=old_path,
        skipped=skipped,
        unreadable=None if skipped else file.unreadable or (None if hunks else CUT_OFF),
    )


def _redacted_hunk(hunk: ParsedHunk, redacted: Iterator[str]) -> Hunk:
    heading = next(redacted).removeprefix("@@ - @@ ")
    lines = []
    for line, text in zip(hunk, redacted, strict=False):
        mark: Mark = line.line_type  # type: ignore[assignment]
        number = line.target_line_no if hunk.target_start else None
        old = line.source_line_no if hunk.source_start else None
        lines.append(Line(mark, text.removeprefix(mark), number, old))
    return Hunk(tuple(lines), heading)


def _language(file: DraftFile, hunks: tuple[Hunk, ...]) -> str | None:
    if file.path:
        return language_of(file.path) or (shebang_language(hunks[0].lines[0].text) if hunks else None)
    texts = (line.text for hunk in hunks for line in hunk.lines)
    return file.language_hint or guess_language([*islice(texts, 380), *(hunk.heading for hunk in hunks[:20])])
