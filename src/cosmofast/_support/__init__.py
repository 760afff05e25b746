"""Plumbing that knows nothing of images: files, text, progress and batches."""
