"""The runs that the work tree goes by."""

from collections.abc import Sequence
from contextlib import suppress

from benchsite.errors import UserError
from benchsite.project.project import Project
from benchsite.project.status import counted, survey
from benchsite.records.side import Side
from benchsite.store.bundle import Bundle
from benchsite.store.sides import on_this_line


def work_tree(project: Project) -> Side:
    return _side(present_runs(project, project.results.stored().whole()))


def present_runs(project: Project, stored: Sequence[Bundle]) -> list[Bundle]:
    own = on_this_line(project.results, stored)
    return own + _borrowed(project, stored, own)


def borrowed_runs(project: Project) -> list[Bundle]:
    stored = project.results.stored().whole()
    return _borrowed(project, stored, on_this_line(project.results, stored))


def _side(runs: Sequence[Bundle]) -> Side:
    return Side(label="the work tree", runs=runs, work_tree=True)


def _borrowed(project: Project, stored: Sequence[Bundle], own: Sequence[Bundle]) -> list[Bundle]:
    """Where its own runs do not match the files, another branch's run that does.

    That is how a pull request's run follows it through a squash onto a base that had moved.
    """
    held = set(own)
    others = {(b.run.key, b.run.fingerprints): b for b in stored if b not in held and b.run.whole}
    if not others:
        return []
    with suppress(UserError):  # files that cannot be read match nothing
        known = _side(own if project.config.models else [*others.values(), *own])
        current = {(stored.run.key, stored.run.fingerprints) for stored in _side(own).snapshot().values()}
        wanted = (entry.expected for entry in counted(project, survey(project, known)))
        return [others[slot] for e in wanted if (slot := (e.key, e.fingerprints)) in others and slot not in current]
    return []
