"""Carries out runs: scheduling, the journal and resuming. It reports through events."""
