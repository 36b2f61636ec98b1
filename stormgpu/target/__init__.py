"""The cluster that a run is aimed at."""
