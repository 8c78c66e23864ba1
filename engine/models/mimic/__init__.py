"""The MIMIC model of item responses."""
