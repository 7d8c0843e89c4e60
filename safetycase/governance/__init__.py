"""Audit, change, sign-off and hand-over."""
