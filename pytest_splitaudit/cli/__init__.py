"""The `splitaudit` command: one module for each subcommand."""
