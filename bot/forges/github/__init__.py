"""GitHub and GitHub Enterprise."""

import re

from bot.forges.shapes import NUMBER, SEGMENT, SHA, TAIL, LinkShapes

SHAPES = LinkShapes(
    name=re.compile(rf"{SEGMENT}/{SEGMENT}"),
    change=re.compile(
        rf"/(?P<repo>{SEGMENT}/{SEGMENT})/(?:(?:commit|pull/\d+/(?:commits|changes))/(?P<commit>{SHA})"
        rf"|pulls?/(?P<pull>{NUMBER})|compare/(?P<compare>.+?)(?=(?:\.diff|\.patch|/)?$)){TAIL}"
    ),
    pages={"pull": "pull", "commit": "commit", "compare": "compare", "file": "blob"},
    sign="#",
    head_ref="refs/pull/{}/head",
    source_query="?plain=1",
)
