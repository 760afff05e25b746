"""The paper's tables, measured on any labelled set: python -m benchmarks.tables DATA."""
