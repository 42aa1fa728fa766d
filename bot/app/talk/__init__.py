"""Conversation, for any surface.

    situation = await context.situation(caller, thread, review, finding_id)
    intent = await interpreter.interpret(caller, text, situation)
    offer = await offers.make(caller, thread, intent)       # for the actions that write
    done = await offers.confirm(caller, offer.id)           # on a press or a "yes", or at once if explicit
    await context.record(caller, thread, key, Turn(person, text), Turn(None, about=intent.about))

`explaining.explain` answers the action "explain". The surface carries out the other actions that only read.
"""
