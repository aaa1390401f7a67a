"""Decides which findings are reported: selection, levels, ignore comments and the baseline."""
