# `benchsite init --github --update` renews this file unless it is edited. Checksum: af333ad8c0f4
# It was made with: --local --no-nightly --pages
name: Benchmark review

# This compares a pull request's benchmark results with those of its base branch, posts the
# comparison as a comment, and fails if the results got worse or are out of date.
on:
  pull_request:
  merge_group: # so that a merge queue can require this check

permissions: {}

# A new push waits for the job in progress. Cancelling that job would waste answers already paid for.
concurrency: benchsite-review-${{ github.event.pull_request.number || github.ref }}

jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # to comment
    env:
      # A pull request from a fork or from Dependabot gets no secrets, and only a read-only token.
      TRUSTED: ${{ github.event_name == 'merge_group' || (github.event.pull_request.head.repo.full_name == github.repository && github.event.pull_request.user.login != 'dependabot[bot]') }}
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
      - name: Post the comment
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: benchsite comment --save "$RUNNER_TEMP/benchsite/comment.json"
      - name: Upload the comment for the workflow that may post it
        if: ${{ !cancelled() && env.TRUSTED != 'true' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: benchsite-comment
          path: ${{ runner.temp }}/benchsite/comment.json
          retention-days: 1
      - name: Fail if the results got worse
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite diff --gate
      - name: Fail if the results are out of date
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite status --check
