<% import "parts.jinja" as parts with context %>
name: Benchmark results<< suffix >>

# This stores the main branch's results, which pull requests are compared with.
on:
  push:
    branches: [<< main_branch | tojson >>]
  workflow_dispatch:

permissions: {}

<< parts.working_folder() >>jobs:
<< parts.store_job() >>
