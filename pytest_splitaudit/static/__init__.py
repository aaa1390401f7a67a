"""The static check: from files to findings, without running any of them."""
