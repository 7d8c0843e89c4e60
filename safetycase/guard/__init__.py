"""A server that stands in front of an agent, and releases only the replies that the monitor has passed."""
