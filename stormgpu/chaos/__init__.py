"""Faults: one module per family, written against the target."""
