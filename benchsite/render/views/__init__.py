"""Views turn results into the blocks of a report. They choose the words, but write no markup."""
