"""Gitea, and Forgejo as far as it is still the same.

Its API looks like GitHub's, but ignores the parameters that it does not share with it, and answers 200.
"""

import re

from bot.forges.shapes import NUMBER, SEGMENT, SHA, TAIL, LinkShapes

SHAPES = LinkShapes(
    name=re.compile(rf"{SEGMENT}/{SEGMENT}"),
    change=re.compile(
        rf"/(?P<repo>{SEGMENT}/{SEGMENT})/(?:(?:commit|pulls/\d+/commits)/(?P<commit>{SHA})"
        rf"|pulls/(?P<pull>{NUMBER})|compare/(?P<compare>.+?)(?=/?$)){TAIL}"
    ),
    pages={"pull": "pulls", "commit": "commit", "compare": "compare", "file": "src/commit"},
    sign="#",
    head_ref="refs/pull/{}/head",
    source_query="?display=source",
)
