name: benchsite
description: Compares a pull request's LLM benchmark results with its base, comments, and fails if they got worse.

inputs:
  run:
    description: Whether to run the benchmarks whose results are out of date. If false, the pull request's author must run and commit them.
    default: "false"
  confirm:
    description: Whether to ask the items that fell again, to tell real breaks from noise. This applies only if `run` is true.
    default: "true"
  push:
    description: Whether to push new runs and evidence to the results branch. This needs write permission for `contents`.
    default: "false"
  comment:
    description: Whether to post the comparison as a comment. With a read-only token, it goes to the step summary instead.
    default: "true"
  gate:
    description: Whether to fail if the results got worse (`benchsite diff --gate`) or are out of date (`benchsite status --check`).
    default: "true"
  base:
    description: The revision or run to compare with. The default is the pull request's base.
    default: ""
  source:
    description: The git URL that pip installs benchsite from. The default is this action's own commit.
    default: ""
  extras:
    description: The optional parts of benchsite to install, with commas between them. Suites that use MCP servers need `mcp`.
    default: ""
  sandbox:
    description: Whether to install bubblewrap, which checks that run a model's code need. This works on Ubuntu runners.
    default: "false"
  working-directory:
    description: The folder that holds benchsite.yaml.
    default: .
  token:
    description: The token to comment with.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install benchsite
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ inputs.source }}
        EXTRAS: ${{ inputs.extras }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/benchsite-env"
        "$RUNNER_TEMP/benchsite-env/bin/pip" install --quiet "${SOURCE:-$GITHUB_ACTION_PATH}"
        if [ -n "$EXTRAS" ]; then
          # benchsite is installed now, so this adds only what its extras need.
          "$RUNNER_TEMP/benchsite-env/bin/pip" install --quiet "benchsite[$EXTRAS]"
        fi
    - name: Install the sandbox for code that a model writes
      id: sandbox
      if: ${{ inputs.run == 'true' && inputs.sandbox == 'true' }}
      shell: bash
      run: |
        sudo apt-get update
        sudo apt-get install --yes bubblewrap
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
    - name: Restore the answers that earlier jobs paid for
      id: answers
      if: ${{ inputs.run == 'true' }}
      uses: actions/cache/restore@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ inputs.working-directory }}/.benchsite/journals
          ${{ inputs.working-directory }}/**/_confirmed
        key: benchsite-action-${{ inputs.working-directory }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: benchsite-action-${{ inputs.working-directory }}-
    - name: Run the benchmarks that are out of date
      if: ${{ inputs.run == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PUSH: ${{ inputs.push == 'true' && '--push' || '' }}
      run: |
        exec "$RUNNER_TEMP/benchsite-env/bin/benchsite" run --stale --keep-journal ${PUSH:+"$PUSH"}
    - name: Ask the items that fell again, to tell real breaks from noise
      if: ${{ inputs.run == 'true' && inputs.confirm == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        exec "$RUNNER_TEMP/benchsite-env/bin/benchsite" confirm -- ${BASE:+"$BASE"}
    - name: Keep the answers for the next job, even if this one is cancelled or cannot push
      if: ${{ always() && steps.answers.outcome == 'success' }}
      uses: actions/cache/save@55cc8345863c7cc4c66a329aec7e433d2d1c52a9 # v6.1.0
      with:
        path: |
          ${{ inputs.working-directory }}/.benchsite/journals
          ${{ inputs.working-directory }}/**/_confirmed
        key: benchsite-action-${{ inputs.working-directory }}-${{ github.run_id }}-${{ github.run_attempt }}
    - name: Push whatever has finished
      if: ${{ always() && steps.answers.outcome == 'success' && inputs.push == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" store --push
    - name: Post the comment
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.comment == 'true' && github.event_name != 'merge_group' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" comment -- ${BASE:+"$BASE"}
    - name: Fail if the results got worse or are out of date
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.gate == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" diff --gate -- ${BASE:+"$BASE"}
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" status --check
