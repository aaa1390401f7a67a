"""How `simulate` and `recommend` show their results: text, JSON and plots."""
