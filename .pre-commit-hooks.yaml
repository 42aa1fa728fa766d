- id: precedent
  name: precedent
  description: Reviews what is staged against what the team decided.
  # `language: python` would install the search server, which a hook does not need.
  language: script
  entry: packaging/precedent-light review --staged
  args: [--fail-on, high, --allow-partial]
  pass_filenames: false
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
