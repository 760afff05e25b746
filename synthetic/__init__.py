"""Drawn and altered pictures for the tests and benchmarks. They support no claim of accuracy."""
