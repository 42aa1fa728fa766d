"""Reading the rules in guideline files."""
