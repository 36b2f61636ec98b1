"""Jobs and nodes from CSV and JSON Lines files."""
