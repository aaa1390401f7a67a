"""Experiments, sizing formulas, recommendations and the evidence table."""
