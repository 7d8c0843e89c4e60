"""What it would take to meet a requirement or a formula that is not met."""
