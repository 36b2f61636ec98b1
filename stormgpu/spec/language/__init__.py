"""The keys that users write, each declared once for both validation and the JSON Schema."""
