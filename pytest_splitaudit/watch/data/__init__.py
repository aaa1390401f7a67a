"""Measures real data without keeping it."""
