from bot.talk.commands import is_question as is_question
from bot.talk.commands import is_sentence as is_sentence
