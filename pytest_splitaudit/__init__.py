"""Finds risky train/test splits and data leaks in ML code, and says what they cost."""

__version__ = "0.1.0"
