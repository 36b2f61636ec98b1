"""The Kubernetes API: transport, requests, list-and-watch."""
