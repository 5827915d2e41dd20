<% import "parts.jinja" as parts with context %>
name: Benchmark drift<< suffix >>

# This reruns every benchmark each night, even if no file has changed. It fails if the results got
# worse, which catches a provider changing a model without changing its name.
on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency: benchsite-drift<< suffix >>

<< parts.working_folder() >>jobs:
  drift:
    name: Drift
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push runs
    steps:
<< parts.checkout(true) >>
<< parts.install(needs.extras) >>
<< parts.prepare_to_run("drift", "${{ github.run_id }}-") >>
      - name: Rerun all the benchmarks
<< parts.time_limit(340) >>
        env:
          # Each night starts afresh, but running a job again goes on from where it stopped.
          RESUME: ${{ steps.answers.outputs.cache-matched-key && '--resume' || '' }}
<< parts.secrets() >>        run: exec benchsite run --keep-journal --push ${RESUME:+"$RESUME"}
<< parts.keep_answers("drift", true) >>
      - name: Fail if the results got worse
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite diff --drift --gate --markdown >> "$GITHUB_STEP_SUMMARY"
<% if pages %>

<< parts.site_job("drift") >>
<% endif %>
