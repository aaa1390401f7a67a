"""Follows rows through code by running it on abstract values. It runs none of it for real."""
