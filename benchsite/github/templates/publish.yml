<% import "parts.jinja" as parts with context %>
name: Benchmark site<< suffix >>

# This builds the results site and deploys it to GitHub Pages. A Pages site is usually public. To
# keep prompts and answers out of it, set `publish: scores` in benchsite.yaml.
on:
  push:
    branches: [<< main_branch | tojson >>]
  workflow_dispatch:

permissions: {}

<< parts.working_folder() >>jobs:
<% if stores_on_main %>
<< parts.store_job() >>

<% endif %>
<< parts.site_job("store" if stores_on_main else none) >>
