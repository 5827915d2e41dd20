"""Loading suites: a suite file of any format becomes the one `Suite` type.

`discover` finds and opens files, `formats` chooses each file's format, and `builder` turns the
items of most formats into a `Suite`.
"""
