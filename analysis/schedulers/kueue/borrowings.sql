FROM _kueue_borrowings;
