"""Chained equations, for MICE and CQI."""
