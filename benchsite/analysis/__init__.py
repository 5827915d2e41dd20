"""Statistics, comparisons, leaderboards and the gate that passes or fails a change.

This package only computes. It reads no files, and leaves the layout of reports to `render`.
"""
