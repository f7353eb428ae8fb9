"""Right searches in three of the styles that students use, for the mutants to be made from."""
