"""Pull requests as a surface: watching them, posting there and listening."""
