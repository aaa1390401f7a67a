"""The run-time half of the pytest plugin."""
