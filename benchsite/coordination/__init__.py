"""Coordination cases: a fixture of records, the reference arms that project it, and the metrics of a projection."""
