"""Learning from raw rows as they come."""

from .model import StreamModel

__all__ = ["StreamModel"]
