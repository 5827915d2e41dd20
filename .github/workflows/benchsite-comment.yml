# `benchsite init --github --update` renews this file unless it is edited. Checksum: 36540dee6431
# It was made with: --local --no-nightly --pages
name: Benchmark comment

# A pull request from a fork or from Dependabot gets a read-only token, so its review job cannot
# comment. This workflow posts the comment that the review job saved. It runs none of the pull
# request's code, and treats the saved comment only as data.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Benchmark review]
    types: [completed]

permissions: {}

concurrency: benchsite-comment-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

jobs:
  comment:
    name: Comment
    if: >-
      github.event.workflow_run.event == 'pull_request' && github.event.workflow_run.conclusion != 'cancelled' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      startsWith(github.event.workflow_run.head_branch, 'dependabot/'))
    runs-on: ubuntu-latest
    permissions:
      actions: read # to download the artifact
      contents: read
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          fetch-depth: 0 # benchsite needs the full git history
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install benchsite
        id: install
        working-directory: .
        env:
          # A pull request from a fork does not get the repository's variables.
          SOURCE: ${{ vars.BENCHSITE_SOURCE || '.' }}
        run: |
          : "${SOURCE:?Run benchsite init --github --update --source git+URL}"
          pip install "$SOURCE"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: benchsite-comment
          path: ${{ runner.temp }}/benchsite
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Post the comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: benchsite comment --from "$RUNNER_TEMP/benchsite/comment.json"
