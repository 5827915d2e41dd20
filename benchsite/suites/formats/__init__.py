"""Other tools' suite formats, which benchsite reads as they are."""
