"""Builds the static site, with every page in both HTML and Markdown.

`source.py` holds the input, `builder/` decides which files to write, and `pages/` gives each kind
of page its content.
"""
