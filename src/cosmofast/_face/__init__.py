"""All about faces: finding, aligning, checking, describing and altering them."""
