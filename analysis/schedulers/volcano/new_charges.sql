FROM _against_limits('_volcano_charges', '_volcano_limits', 'Queue');
