"""What turns a cluster's activity into rows of the run directory."""
