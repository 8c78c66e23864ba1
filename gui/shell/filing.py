"""Moved to gui.project.filing."""

from gui.project.filing import STUDY_SUFFIXES

__all__ = ["STUDY_SUFFIXES"]
