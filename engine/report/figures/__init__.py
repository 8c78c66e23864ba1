"""What the report's figures are drawn with."""
