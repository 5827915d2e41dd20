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
    - name: Run the benchmarks that are out of date
      if: ${{ inputs.run == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PUSH: ${{ inputs.push == 'true' && '--push' || '' }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" run --stale ${PUSH:+"$PUSH"}
    - name: Ask the items that fell again, to tell real breaks from noise
      if: ${{ inputs.run == 'true' && inputs.confirm == 'true' }}
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        PUSH: ${{ inputs.push == 'true' && '--push' || '' }}
      run: |
        "$RUNNER_TEMP/benchsite-env/bin/benchsite" confirm ${PUSH:+"$PUSH"} -- ${BASE:+"$BASE"}
    - name: Post the comment
      if: ${{ !cancelled() && steps.install.outcome == 'success' && inputs.comment == 'true' }}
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
