"""Reads scripts and notebooks as text, without parsing them."""
