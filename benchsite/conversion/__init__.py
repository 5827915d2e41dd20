"""Turns another tool's project into the files of a benchsite project.

A conversion only reads. It runs none of the user's code, calls no model, and leaves the writing of
its files to `project.starter`.
"""
