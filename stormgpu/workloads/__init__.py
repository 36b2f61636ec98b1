"""The kinds of job, one to a file: where each declares its pods, how it ends, and what runs it."""
