"""What users read: warnings, and their own text made fit to print on one line."""

from __future__ import annotations

import inspect
import re
import warnings

# Control characters, line separators, direction overrides, and what UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def warn(message: str | Warning, category: type[Warning] = UserWarning) -> None:
    """Points at the first caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "hlda":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "\N{HORIZONTAL ELLIPSIS}"


def one_line(text: str) -> str:
    """`text` without anything that could break a line or steer a terminal."""
    return _UNPRINTABLE.sub(" ", text)


def count_documents(n: int) -> str:
    return "1 document" if n == 1 else f"{n:,} documents"


def listed(names: list[str], most: int = 10) -> str:
    """The first few names, quoted, and how many more there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(shortened(name, 60)) for name in names[:most]) + more
