"""Training and evaluation: all that needs scikit-learn or matplotlib."""
