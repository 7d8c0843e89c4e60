"""The expression language, measure definitions, and the step from rows to tallies."""
