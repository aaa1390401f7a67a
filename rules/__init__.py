"""The event vocabulary, findings, and one file for each rule."""
