"""The report's parts on a regression."""
