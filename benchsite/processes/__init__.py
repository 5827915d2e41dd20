"""Runs other programs within limits: users' commands, and a model's code inside a sandbox."""
