"""The content of each kind of page.

Content is a sequence of blocks, such as headings, paragraphs and tables. The same blocks are then
written as HTML and as Markdown.
"""
