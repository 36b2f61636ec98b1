"""A recording, or a window of it, to the nodes, queues, priorities and jobs of a profile."""
