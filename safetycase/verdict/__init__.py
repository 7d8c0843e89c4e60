"""From observations to statuses. Pure: no files and no clock."""
