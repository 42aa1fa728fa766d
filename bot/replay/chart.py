"""Running totals of repeat rejections, for a terminal and as SVG."""

from collections.abc import Mapping, Sequence
from html import escape

Series = Mapping[str, Sequence[int]]

_ROWS, _COLUMNS = 8, 60
_MARKS = {"off": "x", "on": "o"}
_COLOURS = {"off": "#b3261e", "on": "#1f6feb"}
_TITLE = "Repeat rejections, running total"


def text_chart(series: Series) -> str:
    length, top = len(series["off"]), max(1, *series["off"], *series["on"])
    rows, width = min(_ROWS, top), min(_COLUMNS, length)
    grid = [[" "] * width for _ in range(rows + 1)]
    for arm, totals in series.items():
        for column in range(width):
            row = grid[round(totals[(column + 1) * length // width - 1] * rows / top)]
            row[column] = _MARKS[arm] if row[column] == " " else "*"
    labels = {rows: str(top), 0: "0"}
    lines = [f"{labels.get(level, ''):>5} |{''.join(grid[level])}".rstrip() for level in range(rows, -1, -1)]
    return "\n".join(
        [f"{_TITLE} (x memory off, o memory on, * both)", *lines, f"      +{'-' * width} {length} changes"]
    )


def svg_chart(series: Series, source: str) -> str:
    length, top = max(len(series["off"]), 1), max(1, *series["off"], *series["on"])
    parts = [
        (
            '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 '
            '0 720 360" font-family="sans-serif" font-size="13">'
        ),
        '<rect width="720" height="360" fill="#fff"/>',
        f'<text x="60" y="26" font-size="16" font-weight="bold">{_TITLE}</text>',
        f'<text x="60" y="44" fill="#555">{escape(source)}</text>',
        '<path d="M60 60V320H580" fill="none" stroke="#888"/>',
        f'<text x="52" y="64" text-anchor="end">{top}</text><text x="52" y="324" text-anchor="end">0</text>',
        f'<text x="320" y="345" text-anchor="middle">{length} changes, in order</text>',
    ]
    for arm, totals in series.items():
        points = [
            (60 + 520 * step / length, 320 - 260 * total / top) for step, total in enumerate([0, *totals])
        ]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        label_y = points[-1][1] + (-2 if arm == "off" else 12)
        parts += [
            f'<polyline points="{path}" fill="none" stroke="{_COLOURS[arm]}" stroke-width="2.5"/>',
            (
                f'<text x="588" y="{label_y:.0f}" fill="{_COLOURS[arm]}">memory {arm}: '
                f"{totals[-1] if totals else 0}</text>"
            ),
        ]
    return "\n".join([*parts, "</svg>\n"])
