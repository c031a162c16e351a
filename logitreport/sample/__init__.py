"""Who is analysed: the outcome, the complete rows, their weights and clusters, and the variables."""
