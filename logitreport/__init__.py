"""Logistic regression from an R formula to a finished report."""
