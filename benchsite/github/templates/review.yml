<% import "parts.jinja" as parts with context %>
<% set push = runs_in_ci and has_results_branch %>
name: Benchmark review<< suffix >>

# This compares a pull request's benchmark results with those of its base branch, posts the
# comparison as a comment, and fails if the results got worse or are out of date.
on:
  pull_request:
  merge_group: # so that a merge queue can require this check

permissions: {}

# A new push waits for the job in progress. Cancelling that job would waste answers already paid for.
concurrency: benchsite-review<< suffix >>-${{ github.event.pull_request.number || github.ref }}

<< parts.working_folder() >>jobs:
  review:
    name: Review
    runs-on: ubuntu-latest
    permissions:
      contents: << "write # to push runs to the results branch" if push else "read" >>
      pull-requests: write # to comment
    env:
      # A pull request from a fork or from Dependabot gets no secrets, and only a read-only token.
      TRUSTED: ${{ github.event_name == 'merge_group' || (github.event.pull_request.head.repo.full_name == github.repository && github.event.pull_request.user.login != 'dependabot[bot]') }}
    steps:
<< parts.checkout(push) >>
<< parts.install(needs.extras if runs_in_ci else needs.reading_extras) >>
<% if runs_in_ci %>
<< parts.prepare_to_run("answers", "", "env.TRUSTED == 'true'") >>
      - name: Run the benchmarks that are out of date
        if: ${{ env.TRUSTED == 'true' }}
<< parts.time_limit(280) >>
<< parts.secrets_block() >>        run: exec benchsite run --stale --keep-journal<< " --push" if push >>
      # To skip this, set the repository variable BENCHSITE_CONFIRM to false.
      - name: Ask the items that fell again, to tell real breaks from noise
        if: ${{ env.TRUSTED == 'true' && vars.BENCHSITE_CONFIRM != 'false' }}
<< parts.time_limit(60) >>
<< parts.secrets_block() >>        run: exec benchsite confirm
<< parts.keep_answers("answers", push) >>
<% endif %>
      - name: Post the comment
        if: ${{ !cancelled() && steps.install.outcome == 'success' && github.event_name == 'pull_request' }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: benchsite comment<% if suffix %> --name diff<< suffix >><% endif %> --save "$RUNNER_TEMP/benchsite/comment.json"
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
