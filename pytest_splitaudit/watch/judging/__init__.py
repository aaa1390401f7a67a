"""Turns what was recorded into the events that the rules read."""
