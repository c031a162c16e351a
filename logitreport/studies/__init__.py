"""A model and a plan become many related fits, and the rows that each gives."""
