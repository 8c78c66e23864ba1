"""One file for each family of regression, behind `base.Family`."""
