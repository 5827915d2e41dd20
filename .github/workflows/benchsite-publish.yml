# `benchsite init --github --update` renews this file unless it is edited. Checksum: 518cc09e319f
# It was made with: --local --no-nightly --pages
name: Benchmark site

# This builds the results site and deploys it to GitHub Pages. A Pages site is usually public. To
# keep prompts and answers out of it, set `publish: scores` in benchsite.yaml.
on:
  push:
    branches: ["main"]
  workflow_dispatch:

permissions: {}

jobs:
  site:
    name: Build and deploy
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
      - uses: actions/checkout@9c091bb21b7c1c1d1991bb908d89e4e9dddfe3e0 # v7.0.0
        with:
          ref: "main"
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
      - name: Build the site
        run: benchsite build --out "$RUNNER_TEMP/site"
      - uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: ${{ runner.temp }}/site
      - uses: actions/deploy-pages@368f82528645a54fb793d4d04e342629a3f51346 # v5.0.1
        id: deploy
