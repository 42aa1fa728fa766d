name: Precedent
description: Reviews a pull request or a push against what the team decided.
branding:
  icon: book-open
  color: blue

inputs:
  memory-file:
    description: What `precedent memory export --for-commit` wrote. It is read from the base commit.
    default: .precedent/memory.jsonl
  fail-on:
    description: Fail on a finding this severe or worse (low, medium, high or critical). Empty never does.
    default: high
  allow-partial:
    description: Whether a review that could not read all the code passes. Unread files are annotated anyway.
    default: "true"
  wait:
    description: Whether to wait out the model's rate limit. Without it, a small plan reads only the first files.
    default: "true"
  format:
    description: github (annotations), sarif, rdjson or gitlab.
    default: github
  output:
    description: A file for the report, in place of the log.
    default: ""
  groq-api-key:
    description: The model's key. Without it, only pattern checks run.
    default: ""
  repo:
    description: Whose memories apply.
    default: ${{ github.repository }}
  base:
    description: The commit that the change is compared with, and that memory is read from.
    # The commit before a push to another branch is part of the change, so its rules do not count.
    default: >-
      ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha
      || (github.ref_name == github.event.repository.default_branch && github.event.before)
      || format('origin/{0}', github.event.repository.default_branch) }}
  head:
    description: The last commit of the change.
    default: ${{ github.event.pull_request.head.sha || github.sha }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false
    - name: Review
      shell: bash
      # Inputs reach the script as variables, never as its text.
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        MEMORY_FILE: ${{ inputs.memory-file }}
        FAIL_ON: ${{ inputs.fail-on }}
        ALLOW_PARTIAL: ${{ inputs.allow-partial }}
        WAIT: ${{ inputs.wait }}
        FORMAT: ${{ inputs.format }}
        OUTPUT: ${{ inputs.output }}
        MODEL_KEY: ${{ inputs.groq-api-key }}
        REPO: ${{ inputs.repo }}
        BASE: ${{ inputs.base }}
        HEAD: ${{ inputs.head }}
      run: |
        # The first push to a repository has no commit before it.
        if [[ "$BASE" =~ ^0*$ ]]; then
          echo "::error title=Precedent::This event has no base commit. Set the input base, such as origin/main."
          exit 2
        fi
        options=(--repo "$REPO" --format "$FORMAT" --memory-file "$MEMORY_FILE" --memory-from "$BASE")
        if [ -n "$FAIL_ON" ]; then options+=(--fail-on "$FAIL_ON"); fi
        if [ "$ALLOW_PARTIAL" = true ]; then options+=(--allow-partial); fi
        if [ "$WAIT" = true ]; then options+=(--wait); fi
        if [ -n "$MODEL_KEY" ]; then export GROQ_API_KEY="$MODEL_KEY"; fi
        if [ -n "$OUTPUT" ]; then
          # The change may have left a link of this name.
          rm -f -- "$OUTPUT"
          exec >"$OUTPUT"
        fi
        # setup-python's builds find libpython by this, in a container or on a self-hosted runner.
        export LD_LIBRARY_PATH="$(dirname "$PYTHON")/../lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        export PRECEDENT_LIGHT_VENV="${PRECEDENT_LIGHT_VENV:-$RUNNER_TEMP/precedent}"
        "$PYTHON" "$GITHUB_ACTION_PATH/packaging/precedent-light" review "${options[@]}" -- "$BASE...$HEAD"
