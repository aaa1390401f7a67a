from pytest_splitaudit.cli.main import entry_point

entry_point()
