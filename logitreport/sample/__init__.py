"""Who is analysed: the outcome, the complete rows, weights, clusters and the variables."""
