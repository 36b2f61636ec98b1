"""One module for each kind of fault, which is named after it and has a FaultKind as KIND."""
