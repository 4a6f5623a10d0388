"""Conversion between seconds and text."""

import re

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
TERM = re.compile(r"(\d+)([dhms])")


def parse_span(text: str) -> int:
    """Return the seconds in a text such as `1h 30m`."""
    terms = TERM.findall(text)
    if not terms or TERM.sub("", text).strip():
        raise ValueError(f"not a duration: {text!r}")
    return sum(int(count) * UNITS[unit] for count, unit in terms)


def format_span(seconds: int, short: bool = False) -> str:
    """Return `seconds` as text. The short form has the largest unit alone."""
    terms = _split(seconds)
    if short:
        return terms[0]
    return " ".join(terms) or "0s"


def _split(seconds: int) -> list[str]:
    terms = []
    for unit, size in UNITS.items():
        count, seconds = divmod(seconds, size)
        if count:
            terms.append(f"{count}{unit}")
    return terms
