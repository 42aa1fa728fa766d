"""GitLab."""

import re

from bot.forges.shapes import NUMBER, SEGMENT, SHA, TAIL, LinkShapes

SHAPES = LinkShapes(
    name=re.compile(rf"{SEGMENT}(?:/{SEGMENT}){{1,20}}"),
    change=re.compile(
        rf"/(?P<repo>{SEGMENT}(?:/(?!-/){SEGMENT}){{1,20}})(?:/-)?/(?:commit/(?P<commit>{SHA})"
        rf"|merge_requests/(?P<pull>{NUMBER})|compare/(?P<compare>.+?)(?=/?$)){TAIL}"
    ),
    pages={"pull": "-/merge_requests", "commit": "-/commit", "compare": "-/compare", "file": "-/blob"},
    sign="!",
    head_ref="refs/merge-requests/{}/head",
    source_query="?plain=1",
)
