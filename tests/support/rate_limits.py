"""The ways in which servers limit requests, and a simulation of a client that meets them.

A limiter is a function that takes the time and the number of requests being served, and returns
whether the server accepts one more.
"""

import heapq
import math
import random
from collections import deque
from dataclasses import dataclass

from benchsite.models.transport.rate_control import RateControl


def token_bucket(rate, burst):
    tokens = burst
    last_time = 0.0

    def accepts(now, _serving):
        nonlocal tokens, last_time
        tokens = min(burst, tokens + (now - last_time) * rate)
        last_time = now
        if tokens < 1:
            return False
        tokens -= 1
        return True

    return accepts


def fixed_window(count, seconds):
    accepted_by_window = {}

    def accepts(now, _serving):
        window = now // seconds
        accepted_by_window[window] = accepted_by_window.get(window, 0) + 1
        return accepted_by_window[window] <= count

    return accepts


def sliding_window(count, seconds):
    accepted_times = deque()

    def accepts(now, _serving):
        while accepted_times and accepted_times[0] <= now - seconds:
            accepted_times.popleft()
        if len(accepted_times) >= count:
            return False
        accepted_times.append(now)
        return True

    return accepts


def at_most_in_flight(count):
    return lambda _now, serving: serving < count


def refusing_at_random(share, seed):
    chance = random.Random(seed)
    return lambda _now, _serving: chance.random() >= share


@dataclass
class Simulated:
    seconds: float
    requests_per_answer: float


def simulate(accepts, *, answers, concurrency, latency, seed):
    """Return what it takes to get `answers` from a server, if a RateControl paces the requests."""
    chance = random.Random(seed)
    control = RateControl()
    replies = []  # This is a heap of (arrival time, send time, whether it is an answer).
    now = 0.0
    answered = 0
    requests = 0
    while answered < answers:
        has_work = len(replies) < min(concurrency, answers - answered)
        send_time = now + control.seconds_until_turn(now) if has_work else math.inf
        if replies and replies[0][0] <= send_time:
            now, sent_at, is_answer = heapq.heappop(replies)
            if is_answer:
                answered += 1
                control.note_answered()
            else:
                control.note_refused(sent_at, now)
            continue

        now = send_time + 0.0002  # Sending takes a moment too.
        control.note_sent(now)
        requests += 1
        serving = sum(is_answer for _, _, is_answer in replies)
        if accepts(now, serving):
            heapq.heappush(replies, (now + latency * chance.uniform(0.7, 1.3), now, True))
        else:
            heapq.heappush(replies, (now + min(latency, 0.02), now, False))
    return Simulated(now, requests / answers)
