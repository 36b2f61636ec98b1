"""Terminal, JSON and JUnit views of a result."""
