"""The parts behind a suite's templates, which `benchsite.suites.templates` puts together.

Jinja was made for programmers, and prints whatever Python gives it. These modules make it work on
the JSON data of a row instead, and refuse what nobody would want to send to a model.
"""
