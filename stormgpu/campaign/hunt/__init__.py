"""The search for violations: vary a profile, run it, and shrink what fails."""
