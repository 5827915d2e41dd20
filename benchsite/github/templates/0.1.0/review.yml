<% import "parts.jinja" as parts %>
<% set push = measure and branch %>
name: Benchmark review<< suffix >>

on: pull_request

permissions: {}

# A run that was paid for is never cancelled.
concurrency: benchsite-review<< suffix >>-${{ github.event.pull_request.number }}

<< parts.folder(folder) >>jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    permissions:
      contents: << "write # to push runs to the results branch" if push else "read" >>
      pull-requests: write # to comment
    env:
      # A fork's job, or Dependabot's, has no secrets and a read-only token.
      TRUSTED: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.event.pull_request.user.login != 'dependabot[bot]' }}
    steps:
<< parts.checkout(push) >>
<< parts.install(source) >>
<% if measure %>
      - name: Measure what is stale
        if: ${{ env.TRUSTED == 'true' }}
<% if variables %>
        env:
<< parts.keys(variables) >><% endif %>
        run: benchsite run --stale<< " --push" if push >>
<% endif %>
      - name: Comment
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: benchsite comment<% if suffix %> --name diff<< suffix >><% endif %> --save "$RUNNER_TEMP/benchsite/comment.json"
      - name: Hand the comment to a job that may post it
        if: ${{ !cancelled() && env.TRUSTED != 'true' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: benchsite-comment
          path: ${{ runner.temp }}/benchsite/comment.json
          retention-days: 1
      - name: Gate
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite diff --gate
      - name: Check that the results match the files
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite status --check
