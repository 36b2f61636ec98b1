"""Chaos and load generator for Kubernetes GPU schedulers."""
