# yaml-language-server: $$schema=.schemas/config.json
title: Benchmarks

models:
  # This name appears on the leaderboard. It is also the model id that is sent to the server,
  # unless you set a different one with `model:`.
  $model:
    $address_lines
    # The environment variable that holds the API key. Never put the key itself in this file.
    $key_lines
    concurrency: 4
    # To track cost, give the price in US dollars per million tokens:
    # price: {input: 0.15, output: 0.60, cached_input: 0.075}

# These settings decide when `benchsite diff --gate` fails.
gates:
  alpha: 0.05          # a change counts only if its p-value is below this
  min_drop: 0.0        # the smallest drop in score that counts as a regression (0.02 is 2 points)
  min_coverage: 0.95   # a run is incomplete if less than this fraction of its attempts was scored
