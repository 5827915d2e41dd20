name: benchsite
description: Measures what is stale, comments on the pull request with the diff, and applies the gate.

inputs:
  run:
    description: Whether to run what is stale. If false, the pull request must bring its own results.
    default: "false"
  push:
    description: Whether to push new runs to the results branch. It needs `contents` to be writable.
    default: "false"
  comment:
    description: Whether to comment. With a read-only token, the diff goes to the step summary.
    default: "true"
  gate:
    description: Whether to fail if the gate does, or if the results do not match the files.
    default: "true"
  base:
    description: What to compare with. The default is the pull request's own base.
    default: ""
  source:
    description: The git URL that pip installs benchsite from. The default is this action's own commit.
    default: ""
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
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/benchsite-env"
        "$RUNNER_TEMP/benchsite-env/bin/pip" install --quiet "${SOURCE:-$GITHUB_ACTION_PATH}"
    - name: Measure what is stale
      if: ${{ inputs.run == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PUSH: ${{ inputs.push == 'true' && '--push' || '' }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" run --stale ${PUSH:+"$PUSH"}
    - name: Comment
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.comment == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" comment -- ${BASE:+"$BASE"}
    - name: Gate
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.gate == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" diff --gate -- ${BASE:+"$BASE"}
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" status --check
