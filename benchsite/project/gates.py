"""Finds the gates that apply to a stored run today.

*Gates* are the thresholds that decide whether a change passes, such as `alpha` and `min_score`.
They are set in benchsite.yaml, and a suite's file can override them.
"""

from benchsite.project.project import Project
from benchsite.records.run import Gates, Run


def gates_for(project: Project, run: Run) -> Gates:
    """Return the gates that the project's current files set for the run's suite.

    If the suite's file is not in the project, the gates recorded in the run are used for whatever
    benchsite.yaml does not set.
    """
    suite_file = project.find_suite_file(run.suite, run.settings.source)
    if suite_file is None:
        return project.config.gates.apply_to(run.settings.gates)
    return project.gates(suite_file)
