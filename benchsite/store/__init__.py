"""Stores runs on disk and in git, and reads them back. All use of git is in this package.

A run is stored as a *bundle*: a folder of files at `results/<suite>/<model>/<run id>/`. Bundles are
committed either beside the code or on a *results branch*, which holds nothing else and is never
checked out.
"""
