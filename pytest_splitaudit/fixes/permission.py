"""Tells beforehand whether a fix could be saved."""

import os


def can_replace(path: str) -> bool:
    real = os.path.realpath(path)
    return os.access(real, os.W_OK) and os.access(os.path.dirname(real), os.W_OK)
