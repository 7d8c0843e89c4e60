"""The case format: schema, includes, the argument graph and its lint rules."""
