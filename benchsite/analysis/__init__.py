"""Statistics, comparison, ranking and the gate. Nothing here reads a file or words a page."""
