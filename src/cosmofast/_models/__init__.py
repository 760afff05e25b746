"""The schemes, their fitted arrays, and the model file."""
