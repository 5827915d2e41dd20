"""The one reader of users' files: encodings, limits and line numbers."""
