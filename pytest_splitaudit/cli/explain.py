"""`splitaudit explain`."""

import argparse

from pytest_splitaudit.project.selectors import codes_of
from pytest_splitaudit.report.pages import print_list, print_page
from pytest_splitaudit.rules.catalogue import all_rules


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "rule",
        nargs="?",
        default="ALL",
        metavar="CODE|NAME",
        help="such as SA201 or fit-before-split; a prefix such as SA2 lists a group",
    )


def run(options: argparse.Namespace) -> int:
    rules = [all_rules()[code] for code in sorted(codes_of(options.rule))]
    if len(rules) == 1:
        print_page(rules[0])
    else:
        print_list(rules)
    return 0
