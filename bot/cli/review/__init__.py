"""Reviews in the terminal."""
