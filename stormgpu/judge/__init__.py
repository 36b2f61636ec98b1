"""DuckDB over a run directory."""
