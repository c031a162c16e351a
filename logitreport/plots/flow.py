"""The flow diagram: boxes down a spine, with those who left in boxes beside it."""

from collections.abc import Sequence
from typing import NamedTuple

from logitreport.plots.canvas import Figure, blank
from logitreport.plots.measure import text_height, text_width, wrap
from logitreport.plots.theme import INK, MUTED, SMALL_FONT_SIZE, WIDTH

_NARROW_WIDTH = 3.4
_PADDING, _GAP, _MARGIN, _INDENT, _LEADING = 0.09, 0.2, 0.02, 0.13, 0.035
_FILL = "#eef4f9"

Point = tuple[float, float]


class Box(NamedTuple):
    title: str
    lines: Sequence[str] = ()
    aside: bool = False
    """It holds those who left between two stages, and its lines are the reasons."""


class _Placed(NamedTuple):
    box: Box
    """With its text wrapped."""
    left: float
    top: float
    width: float
    height: float


def _placed(box: Box, left: float, top: float, width: float) -> _Placed:
    room = width - 2 * _PADDING
    title = wrap(box.title, room, bold=True)
    lines = [wrap(line, room - _INDENT * box.aside) for line in box.lines]
    height = sum(text_height(each) + _LEADING for each in (title, *lines)) - _LEADING
    return _Placed(Box(title, lines, box.aside), left, top, width, height + 2 * _PADDING)


def _layout(
    boxes: Sequence[Box], arms: Sequence[Box], width: float, narrow: bool
) -> tuple[list[_Placed], list[list[Point]]]:
    """Gives the boxes, and the path of each arrow. Heights are measured from the top."""
    stage_width = width if narrow else width / 2
    spine = 0.25 if narrow else stage_width / 2
    side = spine + (0.3 if narrow else 0.5)
    placed: list[_Placed] = []
    arrows: list[list[Point]] = []
    top = above = 0.0

    def beside(box: Box) -> _Placed:
        return _placed(box, side, top, width - side)

    for box in boxes:
        own = beside(box) if box.aside else _placed(box, 0, top, stage_width)
        if box.aside:
            arrows.append([(spine, top + own.height / 2), (side, top + own.height / 2)])
        else:
            arrows += [[(spine, above), (spine, top)]] if placed else []
            above = top + own.height
        placed.append(own)
        top += own.height + _GAP
    share = (width + _PADDING) / max(len(arms), 1) - _PADDING
    words = (word for arm in arms for text in (arm.title, *arm.lines) for word in text.split())
    if all(text_width(word, bold=True) <= share - 2 * _PADDING for word in words):
        row = [_placed(x, i * (share + _PADDING), top + _GAP, share) for i, x in enumerate(arms)]
        for own in row:
            middle = own.left + share / 2
            middle = spine if abs(middle - spine) < _GAP else middle
            arrows.append([(spine, above), (spine, top), (middle, top), (middle, own.top)])
            placed.append(own._replace(height=max(each.height for each in row)))
        return placed, arrows
    # Side by side, their words would be broken.
    for arm in arms:
        placed.append(own := beside(arm))
        arrows.append([(spine, above), (spine, top + own.height / 2), (side, top + own.height / 2)])
        top += own.height + _PADDING
    return placed, arrows


def flow_diagram(boxes: Sequence[Box], arms: Sequence[Box], narrow: bool = False) -> Figure:
    """`boxes` run from the top down, and the last of them divides into the `arms`."""
    from matplotlib.patches import Polygon, Rectangle

    width = _NARROW_WIDTH if narrow else WIDTH
    placed, arrows = _layout(boxes, arms, width - 2 * _MARGIN, narrow)
    height = max(each.top + each.height for each in placed) + 2 * _MARGIN
    with blank(width, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set(xlim=(-_MARGIN, width - _MARGIN), ylim=(height - _MARGIN, -_MARGIN))
        axes.set_axis_off()
        for path in arrows:
            axes.plot(*zip(*path, strict=True), color=MUTED, linewidth=0.9)
            axes.add_patch(Polygon(_arrowhead(*path[-2:]), color=MUTED, linewidth=0))

        def write(text: str, x: float, y: float, weight: str = "normal") -> None:
            # Line by line, so that the text is exactly as tall as it was measured to be.
            for number, line in enumerate(text.split("\n")):
                baseline = y + (number + 0.78) * text_height(line)
                axes.text(x, baseline, line, size=SMALL_FONT_SIZE, weight=weight, color=INK)

        for box, left, top, across, down in placed:
            fill = "white" if box.aside else _FILL
            axes.add_patch(Rectangle((left, top), across, down, fc=fill, ec=MUTED, linewidth=0.9))
            x, y = left + _PADDING, top + _PADDING
            write(box.title, x, y, "bold")
            y += text_height(box.title) + _LEADING
            for line in box.lines:
                if box.aside:
                    write("•", x, y)
                write(line, x + _INDENT * box.aside, y)
                y += text_height(line) + _LEADING
    return figure


def _arrowhead(start: Point, tip: Point) -> list[Point]:
    """Arrows end downward or to the right."""
    x, y = tip
    if start[0] == x:
        return [tip, (x - 0.04, y - 0.09), (x + 0.04, y - 0.09)]
    return [tip, (x - 0.09, y - 0.04), (x - 0.09, y + 0.04)]
