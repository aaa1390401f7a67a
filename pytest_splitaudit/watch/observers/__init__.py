"""What each watched call means. Imported at the first such call, since it needs NumPy."""
