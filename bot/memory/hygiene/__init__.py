"""Which memories a person should look at again, and why."""

from bot.memory.hygiene.digest import Hygiene as Hygiene
from bot.memory.hygiene.doubts import Ageing as Ageing
