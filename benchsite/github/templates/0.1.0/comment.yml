<% import "parts.jinja" as parts %>
name: Benchmark comment<< suffix >>

# Posts what a fork's job could not. It runs none of the pull request's code, and reads the artifact only as data.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Benchmark review<< suffix >>]
    types: [completed]

permissions: {}

concurrency: benchsite-comment<< suffix >>-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_branch }}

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
<% if source == "." %>
      contents: read
<% endif %>
      pull-requests: write # to comment
    steps:
<% if source == "." %>
<< parts.checkout(false) >>
<% endif %>
<< parts.install(source) >>
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: benchsite-comment
          path: ${{ runner.temp }}/benchsite
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - name: Comment
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: benchsite comment<% if suffix %> --name diff<< suffix >><% endif %> --from "$RUNNER_TEMP/benchsite/comment.json"
