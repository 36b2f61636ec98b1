FROM _volcano_limits;
