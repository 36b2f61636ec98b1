"""Install, start and stop the local control plane."""
