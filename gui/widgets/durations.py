"""Lengths of time, no more exact than an estimate deserves."""

from engine.wording import counted


def roughly(seconds: float) -> str:
    if seconds < 7.5:
        return "a few seconds"
    if seconds < 52.5:
        return f"about {5 * round(seconds / 5)} seconds"
    if seconds < 90 * 60:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(round(seconds / 3600), 'hour')}"
