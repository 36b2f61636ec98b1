"""One run: its phases, its task tree, its shutdown."""
