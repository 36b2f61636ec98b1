"""One module per scheduler: objects to create, kinds to watch, promises made."""
