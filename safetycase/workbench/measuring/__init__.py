"""The forms that add results to a case, or correct them."""
