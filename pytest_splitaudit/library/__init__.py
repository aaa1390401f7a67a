"""What libraries do to rows, as data. The analyser and the watcher both read it."""
