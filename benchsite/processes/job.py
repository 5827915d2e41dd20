"""Code and its tests, for the sandbox."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

SECONDS = 20.0


@dataclass(frozen=True, kw_only=True)
class Job:
    kind: Literal["python", "node", "node_syntax"]
    file: str
    """The name under which `source` is saved."""
    source: str
    test: str = ""
    variables: Mapping[str, str] = field(default_factory=dict)
    """For Python: names that the test can use."""
    seconds: float = SECONDS
