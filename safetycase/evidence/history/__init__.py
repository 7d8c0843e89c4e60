"""Reads the ledger, and gives each evidence node the looks that bear on it."""
