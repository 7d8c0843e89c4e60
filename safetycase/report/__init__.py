"""Views of an assessment. Nothing here computes a status or a bound."""
