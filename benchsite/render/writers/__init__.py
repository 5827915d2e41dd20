"""Blocks to one format each."""
