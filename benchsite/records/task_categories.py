"""How a task that was done by a command ended."""

from benchsite.records.result import Status

CATEGORIES: dict[str, Status] = {
    "solved": "pass",
    "incorrect-patch": "fail",
    "timeout": "fail",
    "blocked-proof": "error",
    "verifier-image": "error",
    "setup-harness": "error",
    "harness-env": "error",
}
"""Any but the first is an attempt's `reason`."""
