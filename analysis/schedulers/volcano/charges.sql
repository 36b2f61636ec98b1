FROM _volcano_charges;
