"""The report, or its tables, in each file format."""
