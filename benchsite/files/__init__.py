"""Reading users' files: encodings, size limits, validation, and line numbers for errors."""
