"""Reading the rules out of guideline files."""
