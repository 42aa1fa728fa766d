"""Telling from a server's token count whether it cut the prompt to fit its context window.

Tokenizers differ too much for one count to prove it. So a count only raises suspicion, and the prompt is
then sent again with padding: the count of a server that read everything grows.
"""

PADDING = "\n" + " ".join(map(str, range(100, 164)))
_LEAST_GROWTH = 16
# Ollama's smallest window is 2,048 tokens, of which it may keep half.
_SMALLEST_CUT = 1020
_CHARACTERS_THAT_ALWAYS_FIT = 3600
_USUAL_CHARACTERS_PER_TOKEN = 4
_MOST_CHARACTERS_PER_TOKEN = 5.5


def looks_cut(counted: int, characters: int, *, hosted: bool) -> bool:
    """A `hosted` API charges for a second look and seldom cuts, so it takes more to suspect one."""
    if counted < _SMALLEST_CUT or characters < _CHARACTERS_THAT_ALWAYS_FIT:
        return False
    if counted * _MOST_CHARACTERS_PER_TOKEN < characters:
        return True
    fills_a_window = (counted + 1) % 1024 <= 4 or counted % 1000 in (0, 2)
    return fills_a_window and (not hosted or counted * _USUAL_CHARACTERS_PER_TOKEN < characters)


def was_cut(counted: int, counted_with_padding: int) -> bool:
    return counted_with_padding < counted + _LEAST_GROWTH


def context_window(counted: int) -> int:
    """The window behind a cut prompt's count. Newer Ollama keeps half of it and two tokens."""
    return (counted - 2) * 2 if counted % 1024 == 2 or counted % 1000 == 2 else counted
