"""Where `services.py` and the terminal still import these from."""

from bot.memory.questions.answering import Questions as Questions
from bot.memory.questions.answers import Answer as Answer
