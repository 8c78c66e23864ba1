"""Everything that Lacuna computes, with no Qt."""

__version__ = "0.2.0"
