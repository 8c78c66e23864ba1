"""Files of individual values, written only on request."""
