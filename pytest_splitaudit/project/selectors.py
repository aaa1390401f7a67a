"""Turns codes, prefixes and names into sets of rules."""

from collections.abc import Iterable, Sequence

from pytest_splitaudit.errors import UsageError
from pytest_splitaudit.rules.catalogue import all_rules


def nearest(word: str, known: Iterable[str]) -> str:
    """The end of an error message about `word`."""
    from difflib import get_close_matches

    spellings = {option.lower(): option for option in known}
    close = get_close_matches(word.lower(), spellings, n=1, cutoff=0.5)
    return f"; did you mean {spellings[close[0]]!r}?" if close else ""


def codes_of(selector: str) -> frozenset[str]:
    prefix = "SA" if selector.upper() == "ALL" else selector.upper()
    rules = all_rules().values()
    codes = frozenset(
        code
        for code, name in rules
        if name == selector.lower() or (prefix.startswith("SA") and code.startswith(prefix))
    )
    if not codes:
        hint = nearest(selector, (word for rule in rules for word in rule))
        raise UsageError(f"unknown rule {selector!r}{hint or '; see `splitaudit explain`'}")
    return codes


def codes_of_all(selectors: Iterable[str]) -> frozenset[str]:
    return frozenset(code for selector in selectors for code in codes_of(selector))


def enabled_codes(
    current: frozenset[str], select: Sequence[str] | None, ignore: Sequence[str]
) -> frozenset[str]:
    """The narrower selector wins, and `ignore` wins a tie."""
    # SA001 outlives a selection, since a file that was not checked must not pass in silence.
    enabled = current if select is None else current & {"SA001"}
    steps = [(codes_of(selector), True) for selector in select or ()]
    steps += [(codes_of(selector), False) for selector in ignore]
    for codes, wanted in sorted(steps, key=lambda step: -len(step[0])):
        enabled = enabled | codes if wanted else enabled - codes
    return enabled
