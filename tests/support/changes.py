"""Stages a change of prompt that breaks some items, for tests of `confirm`."""

from collections import Counter

from tests.support.server import adding

NEW_PROMPT = "Be new."


def breaking(broken=(), flaky=(), errors=()):
    """Return a script for a model that, under the new prompt only, gets some items wrong.

    It always misses the items numbered in `broken`, and misses those in `flaky` the first time.
    """
    times_asked = Counter()

    def script(request):
        if request.system != NEW_PROMPT:
            return adding()(request)
        key = (request.body["model"], request.number)
        times_asked[key] += 1
        wrong = [*broken, *flaky] if times_asked[key] == 1 else broken
        return adding(wrong, errors)(request)

    return script


def propose(repo, broken=(), flaky=(), count=20, store="--commit"):
    """Measure the project, change its prompt on a branch, and measure that."""
    repo.suite(count)
    repo.commit("Before")
    repo.server.script = breaking(broken, flaky)
    repo("run", store)
    repo.git("checkout", "-b", "feature")
    repo.suite(count, system=NEW_PROMPT)
    repo.commit("Change the prompt")
    repo("run", "--stale", store)
    repo.server.requests.clear()


def findings(diff):
    """Return the confirmed, the cleared and the unconfirmed items of a diff's one comparison."""
    (comparison,) = diff["comparisons"]
    return comparison["confirmed"], comparison["cleared"], comparison["unconfirmed"]
