"""From a frame to a verdict. Nothing here imports scikit-learn."""
