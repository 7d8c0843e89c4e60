"""Arguments to and from other tools."""
