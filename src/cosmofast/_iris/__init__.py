"""All about irises: locating, checking, describing and altering them."""
