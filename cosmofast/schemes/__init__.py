"""The schemes: which features a crop yields, and the fitted arrays that judge them."""
