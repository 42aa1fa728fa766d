"""`precedent review --format`: one document on standard output, whatever happens to the reviews."""

from collections.abc import Callable, Mapping

from bot.cli.options import Format
from bot.memory.records import Memory
from bot.review.formats import github, gitlab, rdjson, sarif
from bot.review.formats.annotations import Annotated, Reviewed, annotate

_RENDERERS: dict[Format, Callable[[Annotated], str]] = {
    "sarif": sarif.render,
    "rdjson": rdjson.render,
    "gitlab": gitlab.render,
    "github": github.render,
}


class ReportDocument:
    def __init__(self) -> None:
        self.reviews: list[Reviewed] = []
        self.memories: Mapping[str, Memory] = {}

    def render(self, format_: Format, warnings: list[str]) -> str:
        annotated = annotate(self.reviews, self.memories)
        annotated.summaries.extend(warnings)
        return _RENDERERS[format_](annotated)
