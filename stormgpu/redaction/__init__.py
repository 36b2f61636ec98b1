"""What may be written to disk."""
