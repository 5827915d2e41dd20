<% import "parts.jinja" as parts %>
name: Benchmark drift<< suffix >>

# Measures everything again with nothing changed, which catches a provider changing a model under the same name.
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
      - name: Measure again
<% if variables %>
        env:
<< parts.keys(variables) >><% endif %>
        run: benchsite run --push
      - name: Gate
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        run: benchsite diff --drift --gate --markdown >> "$GITHUB_STEP_SUMMARY"
