"""The run directory: manifest, Arrow tables, undo journal."""
