"""Drawing the variables of a regression so that they agree with it (Bartlett et al. 2015)."""
