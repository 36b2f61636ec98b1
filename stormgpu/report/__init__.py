"""Terminal, JSON, JUnit and HTML views of a result."""
