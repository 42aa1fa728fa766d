"""Questions about memory, answered with stored text alone."""
