"""The one launcher of other programs, and the sandbox."""
