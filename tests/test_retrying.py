"""The helper that every retry loop uses."""

import threading
import time

import pytest

from benchsite.retrying import Retries, backoff


@pytest.fixture
def waits(monkeypatch):
    """Replace the clock with one that only sleeping advances, and return the waits made."""
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(waits))
    return waits


def test_the_wait_doubles_up_to_the_longest():
    seconds = [backoff(used, first=1, longest=5, jitter=0) for used in range(5)]
    assert seconds == [1, 2, 4, 5, 5]


def test_the_wait_stays_at_the_longest_after_very_many_retries():
    assert backoff(5000, longest=5, jitter=0) == 5


def test_jitter_only_shortens_the_wait():
    seconds = {backoff(0, first=4, jitter=0.25) for _ in range(200)}
    assert len(seconds) > 1
    assert 3 <= min(seconds) <= max(seconds) <= 4


@pytest.mark.parametrize("limit", [0, 1, 3])
def test_the_limit_counts_retries_and_a_refused_one_does_not_wait(waits, limit):
    retries = Retries(limit=limit)
    while retries.wait_for_next(2):
        pass
    assert waits == [2] * limit
    assert retries.exhausted
    assert retries.used == limit
    assert retries.seconds_waited == 2 * limit


@pytest.mark.parametrize(("within_seconds", "expected_retries"), [(0, 0), (4, 2), (5, 3)])
def test_no_retry_begins_after_the_deadline(waits, within_seconds, expected_retries):
    retries = Retries(within_seconds=within_seconds)
    while retries.wait_for_next(2):
        pass
    assert retries.used == expected_retries


def test_without_limits_it_is_never_exhausted(waits):
    retries = Retries()
    assert all(retries.wait_for_next(1000) for _ in range(100))


def test_cancelling_from_another_thread_ends_the_wait_and_refuses_the_retry():
    cancelled = threading.Event()
    retries = Retries(cancelled=cancelled)
    assert retries.wait_for_next(0)
    threading.Timer(0.01, cancelled.set).start()
    assert not retries.wait_for_next(3600)
    assert retries.used == 1
