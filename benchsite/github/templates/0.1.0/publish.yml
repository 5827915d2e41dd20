<% import "parts.jinja" as parts %>
<% set push = measure or branch %>
name: Benchmark site<< suffix >>

# A Pages site is usually public. `publish: scores` in benchsite.yaml keeps prompts and answers out of it.
on:
  push:
    branches: [<< trunk | tojson >>]
  workflow_dispatch:

permissions: {}

<< parts.folder(folder) >>jobs:
<% if push %>
  store:
    name: Store
    runs-on: ubuntu-latest
<% if branch %>
    # No concurrency group, which would cancel a waiting job. Pushes survive a race.
<% else %>
    # One at a time, each from the newest commit, since the run that ends last is the one that counts.
    concurrency: benchsite-store<< suffix >>
<% endif %>
    permissions:
      contents: write # to push runs
    steps:
<< parts.checkout(true, none if branch else trunk) >>
<< parts.install(source) >>
<% if measure %>
      - name: Measure what is stale, and store it
<% if variables %>
        env:
<< parts.keys(variables) >><% endif %>
        run: benchsite run --stale --push
<% else %>
      - name: Adopt the runs of a squashed pull request
        run: benchsite store --push
<% endif %>

<% endif %>
  site:
    name: Build and deploy
<% if push %>
    needs: store
    # An outage still publishes the site, which shows it.
    if: ${{ !cancelled() }}
<% endif %>
    runs-on: ubuntu-latest
    # One at a time, each from the newest commit, so that an older site never replaces a newer.
    concurrency: benchsite-pages
    permissions:
      contents: read
      pages: write # to deploy
      id-token: write # to prove where the deployment comes from
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
<< parts.checkout(false, trunk) >>
<< parts.install(source) >>
      - name: Build the site
        run: benchsite build --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        id: deploy
