"""All that a site is made from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from benchsite.analysis.freshness import Freshness
from benchsite.records.run import Key
from benchsite.records.run_set import History, RunSet
from benchsite.records.waiver import Waiver
from benchsite.store.bundle import Bundle


@dataclass(frozen=True, kw_only=True)
class SuiteInfo:
    title: str | None = None
    description: str | None = None
    reference: str | None = None
    source: str = ""
    """Its file, from the project's folder."""
    alpha: float
    was: Sequence[str] = ()


@dataclass(frozen=True)
class OwnPage:
    """One of the user's Markdown files."""

    path: str
    """From the project's folder."""
    markdown: str


@dataclass(frozen=True, kw_only=True)
class Settings:
    """What every page may depend on."""

    title: str
    description: str | None
    url: str | None
    retired: Sequence[str]
    recent_runs: int
    max_answers: int
    probe_days: float
    scores_only: bool
    suites: Mapping[str, SuiteInfo]
    earlier_names: Mapping[str, Sequence[str]]
    """Of models."""
    own_pages: Sequence[OwnPage]
    extra_css: str

    def is_retired(self, key: Key) -> bool:
        return key[0] in self.retired or key[1] in self.retired


@dataclass(frozen=True, kw_only=True)
class Source:
    settings: Settings
    bundles: Sequence[Bundle]
    """Oldest first."""
    stamp: Callable[[Bundle], str]
    """Changes whenever one of a bundle's files does."""
    history: History
    waivers: Sequence[Waiver]
    freshness: Sequence[Freshness]
    model_fingerprints: Mapping[str, str]
    read_file: Callable[[str], bytes | None]
    """Gives a file inside the project, such as an image that a page shows."""
    retired_at: Callable[[str | None], frozenset[str]]
    """The names that were retired at a commit."""
    extra_diffs: Sequence[tuple[RunSet, RunSet]] = ()
    left_out: list[str] = field(default_factory=list)
    """The problems of bundles that could not be read."""
