"""What was observed for each evidence node. Nothing here knows α."""
