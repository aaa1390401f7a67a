"""Makes the repairs that findings carry, as edits to text, where they are mechanical."""
