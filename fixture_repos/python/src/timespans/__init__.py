"""Reads and writes durations such as `1h 30m`."""

from timespans.text import format_span, parse_span

__all__ = ["format_span", "parse_span"]
__version__ = "1.2.0"
