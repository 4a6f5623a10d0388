"""Serves notes as JSON over HTTP."""

from noteserver.server import serve

__all__ = ["serve"]
__version__ = "0.5.2"
