"""Watches running code, and gives the rules the events that real data shows."""
