"""How one run keeps in step with the other runs that go on at the same time."""

import threading
from dataclasses import dataclass, field

from benchsite.runner.cpu_monitor import WorkerClocks

POLL_SECONDS = 0.1
"""Every wait wakes this often. On Windows, Ctrl-C interrupts only a wait that has a time limit."""


class Cancelled(Exception):
    """The command is ending, after Ctrl-C or a failure elsewhere, so this run must end too."""


@dataclass(frozen=True, eq=False)
class Lane:
    """A lane is one run's place among the runs of its model."""

    slots: threading.Semaphore
    """A worker holds one of these while it works. A model has as many as its `concurrency`."""
    cancelled: threading.Event
    clocks: WorkerClocks
    previous: "Lane | None"
    """This is the lane of the model's run that started before this one."""
    all_sent: threading.Event = field(default_factory=threading.Event)
    """The run sets this once it has nothing more to ask, so that the next run can start."""
    ended: threading.Event = field(default_factory=threading.Event)

    def wait_for(self, event: threading.Event) -> None:
        """Block until `event` is set. Raise Cancelled if the command is ending."""
        while not event.wait(POLL_SECONDS) and not self.cancelled.is_set():
            pass
        if self.cancelled.is_set():
            raise Cancelled

    def wait_for_earlier_runs(self) -> None:
        """Block until the model's earlier runs have ended, so that its runs are stored in order."""
        if self.previous:
            self.wait_for(self.previous.ended)
