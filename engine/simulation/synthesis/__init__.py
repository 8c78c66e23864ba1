"""Synthetic copies of a sample."""
