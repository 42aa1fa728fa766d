"""Teaching, asking about and looking after memory in the terminal."""
