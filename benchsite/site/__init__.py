"""The static site: every page in HTML and in Markdown."""
