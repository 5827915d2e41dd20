"""The sandboxed templates that users write in suites, and in the request of an HTTP application.

Jinja was made for programmers, and prints whatever Python gives it. These modules make it work on
JSON data, such as a row of a data set, and refuse what nobody would want to send to a model.
"""
