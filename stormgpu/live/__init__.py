"""Job state during a run, for progress, triggers, lockstep and the run's end."""
