"""Finds answers that have been paid for already, so that they need not be asked for again.

Each request to a model has a *request fingerprint*, a hash of all that decides its answer. Every
attempt stores that hash, so the stored runs and the journals together are a cache that all the
clones of a repository share.

- `requests` computes the fingerprints.
- `rules` says which answers may be used again.
- `sources` reads answers from a stored run or from a journal.
- `early_runs` works out the fingerprints of runs that were stored without them.
- `lookup` searches those sources, for `run --reuse`, `run --resume` and `rescore`.
"""
