"""Lowers the trees of libcst to the few kinds of node that the interpreter reads."""
