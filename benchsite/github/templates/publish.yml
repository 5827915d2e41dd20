<% import "parts.jinja" as parts %>
<% set push = runs_in_ci or has_results_branch %>
name: Benchmark site<< suffix >>

# This builds the results site and deploys it to GitHub Pages. A Pages site is usually public. To
# keep prompts and answers out of it, set `publish: scores` in benchsite.yaml.
on:
  push:
    branches: [<< main_branch | tojson >>]
  workflow_dispatch:

permissions: {}

<< parts.folder(folder) >>jobs:
<% if push %>
  store:
    name: Store
    runs-on: ubuntu-latest
<% if has_results_branch %>
    # There is no concurrency group, because it would cancel a job that is waiting. Several jobs can
    # safely push results at the same time.
<% else %>
    # These jobs run one at a time, each on the newest commit, because the results that are stored
    # last are the ones that count.
    concurrency: benchsite-store<< suffix >>
<% endif %>
    permissions:
      contents: write # to push runs
    steps:
<< parts.checkout(true, none if has_results_branch else main_branch) >>
<< parts.install(source) >>
<% if runs_in_ci %>
      - name: Run the benchmarks that are out of date, and store the results
<% if variables %>
        env:
<< parts.keys(variables) >><% endif %>
        run: benchsite run --stale --push
<% else %>
      - name: Link the results of a squashed pull request to this commit
        run: benchsite store --push
<% endif %>

<% endif %>
  site:
    name: Build and deploy
<% if push %>
    needs: store
    # Publish even if a model could not be reached, so that the site shows the outage.
    if: ${{ !cancelled() }}
<% endif %>
    runs-on: ubuntu-latest
    # These jobs run one at a time, each on the newest commit, so that an older site never replaces
    # a newer one.
    concurrency: benchsite-pages
    permissions:
      contents: read
      pages: write # to deploy
      id-token: write # to prove where the deployment comes from
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
<< parts.checkout(false, main_branch) >>
<< parts.install(source) >>
      - name: Build the site
        run: benchsite build --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        id: deploy
