"""Moved to gui.pages.form_page."""

from gui.pages.form_page import FormPage

__all__ = ["FormPage"]
