"""Finding matplotlib fonts that can draw a given text."""

from __future__ import annotations

import warnings
from typing import Any

from hlda._utils.arguments import require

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
        warnings.warn(
            f"Found no font for {''.join(sorted(missing)[:8])!r}. For Chinese, Japanese or Korean, "
            "install Noto Sans CJK (Debian and Ubuntu: apt install fonts-noto-cjk), delete "
            f"fontlist-*.json in {matplotlib.get_cachedir()} and restart Python. For other "
            'scripts, add a font to matplotlib.rcParams["font.family"].',
            stacklevel=3,
        )
    return {"family": families, "parse_math": False, "usetex": False}
