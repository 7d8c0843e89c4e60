"""A case's monitor, as experiments measure it and as deployments use it."""
