"""The ways in which a task can end, when one command does the task and another verifies the work.

The commands report a *category*. Only the categories that are the fault of the command under test
are failures. The rest are errors, which do not count towards its score.
"""

from benchsite.records.result import Status

STATUS_BY_CATEGORY: dict[str, Status] = {
    "solved": "pass",
    "incorrect-patch": "fail",
    "timeout": "fail",
    "blocked-proof": "error",
    "verifier-image": "error",
    "setup-harness": "error",
    "harness-env": "error",
}
"""Every category except "solved" is also stored as the attempt's `reason`."""
