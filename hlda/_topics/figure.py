"""The tree as a matplotlib figure: a card for each parent, a dot and a line for each leaf."""

from __future__ import annotations

import textwrap
from typing import Any, NamedTuple

import numpy as np

from hlda._topics.display import Entry, Topics, branch_colours, caption, empty_note, outline
from hlda._utils.arguments import require
from hlda._utils.printing import count_documents, shortened, warn

_MAX_ENTRIES = 1000
_WORDS, _NOTE = 9.0, 7.0  # font sizes
_LINE, _LEAF_ROW, _PADDING, _DOT_ROOM, _MARGIN = 11.5, 14.5, 6.0, 11.0, 12.0  # points
_BASELINE = 0.33 * _WORDS  # below the middle of a line
_CARD_CHARACTERS = 28
_COLUMN_GAP = 46.0
_FAMILY_GAP = 9.0
_ONE_SIDED_SHAPE = 1.4  # height over width; a taller tree grows on both sides of its root
# Chinese, Japanese and Korean fonts that Linux, macOS and Windows ship or package.
_FALLBACKS = (
    "Noto Sans CJK SC",
    "Noto Sans SC",
    "Source Han Sans SC",
    "Noto Sans CJK JP",  # the only face of Noto's collection that matplotlib before 3.11 lists
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Micro Hei",
    "WenQuanYi Zen Hei",
    "Apple SD Gothic Neo",
    "Malgun Gothic",
    "NanumGothic",
    "Arial Unicode MS",
    "DejaVu Sans",
)


def draw_tree(
    topics: Topics,
    *,
    n_words: int = 5,
    max_level: int | None = None,
    fold: bool = False,
    root: int = 0,
    ax: Any = None,
) -> Any:
    """`hlda.plot.tree` documents the options."""
    entries = outline(topics, max_level, fold, root)
    if len(entries) > _MAX_ENTRIES:
        raise ValueError(
            f"{len(entries):,} topics are too many for one figure, which holds {_MAX_ENTRIES:,}. "
            "Pass max_level or root, prune the model, or use hlda.report."
        )
    captions = {entry: shortened(caption(topics, entry, n_words), 160) for entry in entries}
    style = text_style("".join(captions.values()))
    return _TreeFigure(captions, empty_note(topics, root), style).draw(ax)


class _Wording(NamedTuple):
    lines: list[str]
    note: str


class _TreeFigure:
    """The measured layout of a tree, which `draw` puts on axes of any size."""

    def __init__(self, captions: dict[Entry, str], footnote: str, style: dict[str, Any]) -> None:
        self._entries, self._captions = list(captions), captions
        self._footnote, self._style = footnote, style

    def draw(self, ax: Any) -> Any:
        pyplot = require("matplotlib.pyplot", extra="plot")
        wordings, sizes = {}, {}
        for entry in self._entries:
            wordings[entry], sizes[entry] = self._measured(entry)
        boxes = _arrange(self._entries, sizes)

        left = min(box.left for box in boxes.values()) - _MARGIN
        right = max(box.left + box.width for box in boxes.values()) + _MARGIN
        half = max(abs(box.middle) + box.height / 2 for box in boxes.values()) + _MARGIN
        if self._footnote:
            half += _LINE
            right = max(right, left + 2 * _MARGIN + self._width(self._footnote, _NOTE))
        if ax is None:
            figure = pyplot.figure(figsize=((right - left) / 72, 2 * half / 72))
            ax = figure.add_axes((0, 0, 1, 1))
        room = ax.get_window_extent().size * 72 / ax.figure.dpi
        self._ax, self._scale = ax, min(room[0] / (right - left), room[1] / (2 * half))
        ax.set(xlim=(left, right), ylim=(half, -half), aspect="equal")
        ax.set_axis_off()

        colours = branch_colours(self._entries)
        largest_leaf = max(entry.size for entry in self._entries if not entry.children)
        for entry, box in boxes.items():
            if entry.parent is not None:
                share = entry.size / max(self._entries[0].size, 1)
                self._link(boxes[entry.parent], box, share, colours[entry])
            if _is_card(entry):
                self._card(box, wordings[entry], colours[entry])
            else:
                self._leaf(box, wordings[entry], entry.size / max(largest_leaf, 1), colours[entry])
        if self._footnote:
            self._write(left + _MARGIN, half - _MARGIN, self._footnote, _NOTE, alpha=0.65)
        return ax

    def _measured(self, entry: Entry) -> tuple[_Wording, tuple[float, float]]:
        text, size = self._captions[entry], entry.size
        if not _is_card(entry):
            note, width = f"{entry.ids} {size:,}", self._width(text, _WORDS)
            total = _DOT_ROOM + width + _PADDING + self._width(note, _NOTE)
            return _Wording([text], note), (total, _LEAF_ROW)
        note = f"{entry.ids} {count_documents(size)}"
        lines = textwrap.wrap(text, _CARD_CHARACTERS)
        width = max([self._width(note, _NOTE), *(self._width(line, _WORDS) for line in lines)])
        height = (len(lines) + 1) * _LINE + _PADDING
        return _Wording(lines, note), (width + 2 * _PADDING, height)

    def _width(self, text: str, size: float) -> float:
        fonts = require("matplotlib.font_manager", extra="plot")
        paths = require("matplotlib.textpath", extra="plot")
        font = fonts.FontProperties(family=self._style["family"], size=size)
        width = paths.text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        return 1.04 * width  # hinting makes text on a screen a little wider

    def _link(self, above: _Box, box: _Box, share: float, colour: str) -> None:
        t = np.linspace(0, 1, 24)
        start = above.edge(box.side)
        # A cubic Bézier curve that leaves and arrives level.
        x = start + (box.near - start) * (1.5 * t - 1.5 * t**2 + t**3)
        y = above.middle + (box.middle - above.middle) * (3 * t**2 - 2 * t**3)
        width = (0.4 + 7 * share**0.7) * self._scale
        self._ax.plot(x, y, color=colour, lw=width, alpha=0.55, solid_capstyle="butt", zorder=1)

    def _card(self, box: _Box, wording: _Wording, colour: str) -> None:
        patches = require("matplotlib.patches", extra="plot")
        top = box.middle - box.height / 2
        card = patches.FancyBboxPatch(
            (box.left, top),
            box.width,
            box.height,
            boxstyle="round,pad=0,rounding_size=4",
            facecolor=colour + "26",
            edgecolor=colour,
            linewidth=0.9 * self._scale,
        )
        self._ax.add_patch(card)
        x, y = box.left + _PADDING, top + (_PADDING + _LINE) / 2
        for row, line in enumerate(wording.lines):
            self._write(x, y + row * _LINE, line, _WORDS)
        self._write(x, y + len(wording.lines) * _LINE, wording.note, _NOTE, alpha=0.65)

    def _leaf(self, box: _Box, wording: _Wording, size: float, colour: str) -> None:
        diameter = (2.5 + 8 * size**0.5) * self._scale
        self._ax.plot(box.near, box.middle, "o", color=colour, ms=diameter, mew=0)
        align = "left" if box.side > 0 else "right"
        x = box.near + box.side * _DOT_ROOM
        words = self._write(x, box.middle, wording.lines[0], _WORDS, ha=align)
        # Anchored to the words, whose width changes a little with the resolution.
        self._ax.annotate(
            wording.note,
            (int(box.side > 0), box.middle + _BASELINE),
            xycoords=(words, "data"),
            xytext=(box.side * _PADDING * self._scale, 0),
            textcoords="offset points",
            size=_NOTE * self._scale,
            ha=align,
            alpha=0.65,
            **self._style,
        )

    def _write(self, x: float, y: float, text: str, size: float, **options: Any) -> Any:
        size *= self._scale
        return self._ax.text(x, y + _BASELINE, text, size=size, **self._style, **options)


def _is_card(entry: Entry) -> bool:
    return bool(entry.children) or entry.parent is None


class _Box(NamedTuple):
    """Where an entry goes. Lengths are in points, and y runs downward."""

    left: float
    middle: float
    width: float
    height: float
    side: int  # 1 to the right of the root, -1 to the left

    @property
    def near(self) -> float:
        """The x of the edge that faces the root."""
        return self.left if self.side > 0 else self.left + self.width

    def edge(self, side: int) -> float:
        return self.left + self.width if side > 0 else self.left


def _arrange(entries: list[Entry], sizes: dict[Entry, tuple[float, float]]) -> dict[Entry, _Box]:
    """Place boxes of the given (width, height) so that none overlap; the root is centred on y=0."""
    spans: dict[Entry, float] = {}
    for entry in reversed(entries):
        height, below = sizes[entry][1], sum(spans[child] for child in entry.children)
        spans[entry] = max(height, below) + (_FAMILY_GAP if entry.children else 0)

    root = entries[0]
    boxes = {root: _Box(0.0, 0.0, *sizes[root], 1)}
    split = len(root.children)
    widest = {entry.indent: sizes[entry][0] for entry in sorted(entries, key=sizes.__getitem__)}
    one_sided_width = sum(widest.values()) + len(widest) * _COLUMN_GAP
    if spans[root] > _ONE_SIDED_SHAPE * one_sided_width and split > 1:
        running = np.cumsum([spans[child] for child in root.children])
        split = int(np.abs(running[:-1] - running[-1] / 2).argmin()) + 1

    for side, branches in ((1, root.children[:split]), (-1, root.children[split:])):
        x = boxes[root].edge(side) + side * 1.4 * _COLUMN_GAP
        families = [(0.0, branches)] if branches else []
        while families:
            for middle, family in families:
                top = middle - sum(spans[entry] for entry in family) / 2
                for entry in family:
                    width, height = sizes[entry]
                    left = x if side > 0 else x - width
                    boxes[entry] = _Box(left, top + spans[entry] / 2, width, height, side)
                    top += spans[entry]
            # A childless entry has its rows to itself, so only parents set the column's width.
            parents = [entry for _, family in families for entry in family if entry.children]
            column = max((sizes[entry][0] for entry in parents), default=0.0)
            for entry in parents:
                boxes[entry] = boxes[entry]._replace(left=min(x, x + side * column), width=column)
            x += side * (column + _COLUMN_GAP)
            families = [(boxes[entry].middle, entry.children) for entry in parents]
    return boxes


def text_style(text: str) -> dict[str, Any]:
    """Properties that draw any part of `text` literally, in fonts that have its characters."""
    matplotlib = require("matplotlib", extra="plot")
    fonts = require("matplotlib.font_manager", extra="plot")

    def characters(family: str) -> set[str]:
        font = fonts.get_font(fonts.findfont(fonts.FontProperties(family=[family])))
        return set(map(chr, font.get_charmap()))

    families = list(matplotlib.rcParams["font.family"])
    missing = {c for c in text if c.isprintable()}.difference(*map(characters, families))
    installed = set(fonts.get_font_names())
    for family in _FALLBACKS:
        if missing and family in installed and (found := missing & characters(family)):
            families.append(family)
            missing -= found
    if missing:
        warn(
            f"Found no font for {''.join(sorted(missing)[:8])!r}. For Chinese, Japanese or Korean, "
            "install Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk), delete "
            f"fontlist-*.json in {matplotlib.get_cachedir()} and restart Python. For other "
            'scripts, add a font to matplotlib.rcParams["font.family"].',
        )
    return {"family": families, "parse_math": False, "usetex": False}
