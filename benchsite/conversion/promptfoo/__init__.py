"""Converts a promptfoo project. `convert.convert_project` is where to start reading.

In this package, a "test" and an "assertion" are promptfoo's. They become benchsite's "items" and
"checks". A "row" is one provider with one prompt, and becomes a model.
"""
