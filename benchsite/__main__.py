"""Runs the command line for `python -m benchsite`."""

from benchsite.cli import main

if __name__ == "__main__":
    main()
