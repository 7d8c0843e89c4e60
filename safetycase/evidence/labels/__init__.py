"""Columns that a judge labelled: which rows a wrong label could move, and what people found in them."""
