"""Reads paid answers from the two places that hold them: stored runs, and journals.

A *source* is one of either. It can say cheaply which request fingerprints it holds, so that only
the few sources that have a wanted answer need to be parsed.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from benchsite.records.outcome import JudgeReply, Output
from benchsite.records.result import Attempt, Reuse
from benchsite.records.run import Run, RunKey
from benchsite.runner.answer import attempts_with_outputs
from benchsite.runner.journal import Journal, JournalHeader
from benchsite.store.bundle import ITEMS_FILE, Bundle
from benchsite.store.results import Results

# These find the fields of an `Attempt` in JSON, which is far quicker than parsing it. A false match
# does no harm, because a source is parsed before any of its answers is used.
_REQUEST_FIELD = re.compile(rb'"request":"([0-9a-f]+)"')
_JUDGE_REQUESTS_FIELD = re.compile(rb'"judge_requests":\["([0-9a-f",]+)"\]')


@dataclass(frozen=True, kw_only=True)
class SourceFacts:
    """This is what is known about a source without reading its attempts."""

    key: RunKey
    model_fingerprint: str
    model_address: str | None
    """This is the hash of where the model was. Early releases did not record it."""
    origin: Reuse
    """This is what an attempt records when it reuses an answer that this source paid for."""
    timeout: float | None
    is_partial: bool


class Source(ABC):
    """A source holds the attempts of one run, finished or not."""

    facts: SourceFacts

    @abstractmethod
    def attempts(self) -> Iterator[tuple[Attempt, Output]]:
        """Yield each attempt with its answer. Raise UserError if the source is damaged."""

    @abstractmethod
    def _attempts_as_json(self) -> bytes:
        """Return JSON that holds all the attempts, without checking it."""

    def requests_answered_elsewhere(self) -> set[bytes]:
        """Return the fingerprints of the requests whose answers only another clone has."""
        return set()

    @cached_property
    def requests(self) -> frozenset[bytes]:
        """Return the fingerprints of the requests to the model. Early releases stored none."""
        return frozenset(_REQUEST_FIELD.findall(self._attempts_as_json()))

    def judge_requests(self) -> Iterator[str]:
        """Yield the fingerprints of the requests whose replies from judges are stored here."""
        for listed in _JUDGE_REQUESTS_FIELD.findall(self._attempts_as_json()):
            yield from listed.decode().split('","')

    @cached_property
    def judge_replies(self) -> dict[str, JudgeReply]:
        """Return the judges' replies that are stored whole, by their requests' fingerprints."""
        replies = {}
        for _attempt, output in self.attempts():
            if not output.redacted:
                replies.update({reply.request: reply for reply in output.judge_replies})
        return replies


class BundleSource(Source):
    """This source is a stored run, on disk or on a results branch."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        run = bundle.run
        self.facts = SourceFacts(
            key=run.key,
            model_fingerprint=run.fingerprints.model,
            model_address=run.settings.addresses.model,
            origin=origin_of(run),
            timeout=run.settings.timeout,
            is_partial=run.partial,
        )

    def attempts(self) -> Iterator[tuple[Attempt, Output]]:
        return attempts_with_outputs(self.bundle)

    def _attempts_as_json(self) -> bytes:
        return self.bundle.read(ITEMS_FILE) or b""


class PrivateSource(BundleSource):
    """This source is a private run. Only its local copy has its answers."""

    def __init__(self, bundle: Bundle, results: Results) -> None:
        super().__init__(bundle)
        self._results = results

    @cached_property
    def _local_copy(self) -> Bundle | None:
        return self._results.local_copy(self.bundle.run)

    def attempts(self) -> Iterator[tuple[Attempt, Output]]:
        if self._local_copy:
            yield from attempts_with_outputs(self._local_copy)

    def requests_answered_elsewhere(self) -> set[bytes]:
        requests: set[bytes] = set()
        if self._local_copy:
            return requests
        for item in self.bundle.items():
            for attempt in item.attempts:
                if attempt.request and attempt.status != "error":
                    requests.add(attempt.request.encode())
        return requests


class JournalSource(Source):
    """This source is the journal of a run that has not finished, or a backup of one."""

    def __init__(self, path: Path, header: JournalHeader) -> None:
        self._path = path
        self.facts = SourceFacts(
            key=(header.suite, header.model),
            model_fingerprint=header.fingerprints.model,
            model_address=header.addresses.model,
            origin=Reuse(asked=header.provenance.started, concurrency=header.concurrency),
            timeout=header.timeout,
            is_partial=header.partial,
        )

    def attempts(self) -> Iterator[tuple[Attempt, Output]]:
        journal = Journal(self._path)
        try:
            journal.load()
            keys = list(journal.attempts)
            yield from zip(journal.attempts.values(), journal.outputs(keys), strict=True)
        except (FileNotFoundError, ValueError):
            return  # Another process has finished that run, or has started it afresh.

    def _attempts_as_json(self) -> bytes:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return b""


def origin_of(run: Run) -> Reuse:
    """Return what an attempt records when it reuses an answer that this run paid for."""
    concurrency = None if run.latency_inflated else run.settings.concurrency
    return Reuse(run=run.id, asked=run.provenance.started, concurrency=concurrency)
