"""Carries out the commands, using a project's files together with its stored results.

Parsing the command line and printing are left to `cli`.
"""
