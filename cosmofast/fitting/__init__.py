"""Fitting the schemes with scikit-learn, and folding the result into plain arrays."""
