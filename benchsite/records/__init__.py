"""The plain data types that describe a benchmark run.

The code that runs benchmarks produces these records, and the code that reports on them reads them.
The two halves share nothing else. The main terms are:

- An *item* is one question or task, and a *suite* is a set of items.
- An *attempt* is one try of a model at one item. An item can be repeated.
- A *run* is one suite on one model. It is stored as a folder of files, called a *bundle*.
- A *fingerprint* is a hash that tells whether two items, setups or models are the same.

The field names of stored records are the keys in those files, so they cannot be renamed.
"""
