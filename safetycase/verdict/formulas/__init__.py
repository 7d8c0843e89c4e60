"""Bounds on a claim's formula."""
