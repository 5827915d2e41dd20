"""The coordination benchmark: how well does a coordinator pass information around a team of agents?

Each case has a "fixture": a team of agents, and a log of the records that they wrote. The
coordinator under test, called an "arm", turns it into a "projection": a shared summary, an inbox
for each agent, and an assignee for each request. The projection is scored by whether the expected
facts reached the right agents. The cases are in the format of the wave-orchestration project.

    fixture.py   defines fixtures and projections.
    arms.py      has the three built-in arms, which use assignments.py and briefings.py.
    metrics.py   scores a projection.
"""
