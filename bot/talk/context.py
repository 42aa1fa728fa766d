from bot.talk.threads import known_repos as known_repos
