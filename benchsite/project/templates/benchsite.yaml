# yaml-language-server: $$schema=.schemas/config.json
title: Benchmarks

models:
  # The name on the leaderboard. It is also the id sent to the server, unless `model:` gives another.
  $model:
    base_url: $base_url
    # The variable that holds the key. The key itself never goes in a file.
    $key
    concurrency: 4
    # US dollars for a million tokens:
    # price: {input: 0.15, output: 0.60}

gates:
  alpha: 0.05          # how unlikely by chance a change must be, to count
  min_drop: 0.0        # and how large
  min_coverage: 0.95   # a run with fewer of its attempts scored is incomplete
