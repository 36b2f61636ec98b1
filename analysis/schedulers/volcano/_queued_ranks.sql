FROM _volcano_ranks;
