"""The only part that calls a model or starts a program."""
