"""What users write: profiles, fault plans and checks, parsed and validated."""
