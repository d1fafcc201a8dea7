"""What follows from results: comparisons, stress tests and the judge audit."""
