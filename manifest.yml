display_information:
  name: Precedent
  description: Reviews diffs and pull requests, and remembers what your team decided.
  background_color: "#1f3a5f"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: precedent
    always_online: false
  shortcuts:
    - name: Review with Precedent
      type: message
      callback_id: review_message
      description: Review the diff, link or file in this message
    - name: Remember this
      type: message
      callback_id: remember_message
      description: Offer to save this message, or what its thread decided, as rules
  slash_commands:
    - command: /review
      description: Review a diff or a pull request
      usage_hint: "[diff or link] | help | ask | teach | memory | digest | stats | config"
      should_escape: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read # mentions
      - channels:read # whether a public channel is shared with outsiders
      - chat:write # replies
      - commands # /review and the message shortcuts
      - files:read # attached patches and guidelines
      - groups:read # whether a channel is private
      - im:history # direct messages
      - users:read # names, admins, and who is a guest
      # Optional. With these, Slack sends the bot every message and reaction in the channels that it is in.
      # It keeps only replies in its own threads and thumbs on its findings, and drops the rest unstored.
      # To do without, delete these three lines and the last four events below.
      - channels:history # replies without a mention, and reading a thread, in public channels
      - groups:history # the same, in private channels
      - reactions:read # thumbs up and down on a finding
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - message.im
      - message.channels
      - message.groups
      - reaction_added
      - reaction_removed
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
