"""Carries out planned runs, and reports what happens through events.

`session` takes each `plan` from start to finish. `kinds` holds what differs between kinds of run.
For most kinds, the `scheduler` makes the `attempts` on worker threads and writes them to the
`journal`, from which `execution` stores the finished run.
"""
