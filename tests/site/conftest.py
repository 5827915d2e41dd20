import pytest

from tests.support.server import adding

MODELS = {
    "small": {"price": {"input": 1, "output": 2}},
    "large": {"price": {"input": 5, "output": 9}},
}


@pytest.fixture
def measure(repo):
    """Return a function that commits the files, runs every model, and returns the results' commit.

    Its keyword arguments give, for each model, the items that it gets wrong.
    """

    def measure(subject, *arguments, **wrong):
        repo.commit(subject)
        repo.server.script = lambda request: adding(wrong.get(request.body["model"], ()))(request)
        repo("run", "--commit", *arguments)
        return repo.git("rev-parse", "HEAD")[:12]

    return measure


@pytest.fixture
def story(repo, measure):
    """Two models on 40 sums. The second prompt breaks ten of the small model's."""
    repo.suite(40)
    repo.configure(MODELS)
    first = measure("Begin", small={0, 1}, large={0})
    repo.suite(40, system="Be terse.")
    repo.steps = [first, measure("Shorten the prompt", small={0, *range(2, 12)}, large={0})]
    return repo
