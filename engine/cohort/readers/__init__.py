"""Each file format's table, as columns of cells."""
