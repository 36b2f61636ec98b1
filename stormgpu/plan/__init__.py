"""Profile and seed to timed operations. No I/O but reading traces."""
