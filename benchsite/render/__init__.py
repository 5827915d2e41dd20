"""One result object to the terminal, Markdown, HTML and JSON.

A view turns a result into blocks. Only the writers know any markup, so only they escape text, and
the formats cannot disagree.
"""
