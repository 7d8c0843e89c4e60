"""Finds the depths at which to test a model, for a horizon on generated tasks."""
