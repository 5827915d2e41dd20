"""Turns results into reports for the terminal, Markdown, HTML and JSON.

A report is made in two steps:

1. A *view* (`views/`) turns a result, such as a run or a diff, into *blocks* (`blocks.py`):
   headings, tables, quotes and so on, with no markup in them.
2. A *writer* (`writers/`) turns the blocks into one output format.

Every format is written from the same blocks, so they all show the same figures. Only the writers
know any markup, so they do all the escaping. JSON (`data.py`), and CSV and JUnit XML
(`exports.py`), are made straight from the results.
"""
