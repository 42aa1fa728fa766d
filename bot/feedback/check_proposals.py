"""Moved to `bot.memory.check_drafts`."""

from bot.memory.check_drafts import can_become_check as can_become_check
