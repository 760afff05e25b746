"""From files and frames to pixels, and what can be done with any picture."""
