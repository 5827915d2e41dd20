"""Gathers what the site shows, and builds it."""

from pathlib import Path

from benchsite.project.project import Project
from benchsite.project.review import boards
from benchsite.site.build import build_site
from benchsite.store.history import read_history
from benchsite.store.sides import work_tree
from benchsite.store.waivers import read_waivers


def publish(project: Project, out: Path) -> int:
    results = project.results
    side = work_tree(results)
    history = read_history(results, results.in_work_tree().whole())
    return build_site(out, project.config.title, side.runs, boards(project, side), history, read_waivers(results))
