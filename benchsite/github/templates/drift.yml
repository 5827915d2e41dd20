<% import "parts.jinja" as parts %>
name: Benchmark drift<< suffix >>

# This reruns every benchmark each night, even if no file has changed. It fails if the results got
# worse, which catches a provider changing a model without changing its name.
on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

permissions: {}

concurrency: benchsite-drift<< suffix >>

<< parts.folder(folder) >>jobs:
  drift:
    name: Drift
    runs-on: ubuntu-latest
    permissions:
      contents: write # to push runs
    steps:
<< parts.checkout(true) >>
<< parts.install(source) >>
      - name: Rerun all the benchmarks
<% if variables %>
        env:
<< parts.keys(variables) >><% endif %>
        run: benchsite run --push
      - name: Fail if the results got worse
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite diff --drift --gate --markdown >> "$GITHUB_STEP_SUMMARY"
