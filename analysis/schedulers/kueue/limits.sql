FROM _kueue_limits;
