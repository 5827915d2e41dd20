"""Bundles on disk and in git. All use of git lives here."""
