"""Decides which calls into other files are worth following.

The core of a large package would otherwise be run again for each of its tests and examples. A call
that is not followed is an unknown call, and its function is still checked with its own file.
"""

from collections import Counter

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.interpreter.values import Function
from pytest_splitaudit.static.survey import splits_or_fits

# A detour is the steps since this file made a call, or since a function was first entered that
# splits, fits or names training rows.
LONGEST_DETOUR = 500
LONGEST_DETOUR_OF_A_TEST = 100
PATIENCE = 1000  # after this many steps in one file detours are half as long, then a third...
MOST_SPENT = 2000  # steps in one function, on behalf of this file's earlier functions


class Attention:
    def __init__(self, entry_path: str, settings: Settings) -> None:
        self._entry_path, self._settings = entry_path, settings
        self._central: dict[str, bool] = {}
        self._spent_earlier: Counter[str] = Counter()
        self.spent: Counter[str] = Counter()
        self._detour_began = self._steps_earlier = 0

    def start_afresh(self, steps_taken: int) -> None:
        """Before each function that has no caller."""
        self._steps_earlier += steps_taken
        self._spent_earlier.update(self.spent)
        self.spent, self._detour_began = Counter(), 0

    def follows(self, function: Function, caller_path: str, steps: int, in_test: bool) -> bool:
        if function.code.path == self._entry_path:
            return True
        if self._spent_earlier[function.identity] > MOST_SPENT:
            return False
        is_new = function.identity not in self.spent
        if caller_path == self._entry_path or (is_new and self._is_central(function)):
            self._detour_began = steps
        longest = LONGEST_DETOUR_OF_A_TEST if in_test else LONGEST_DETOUR
        longest //= 1 + (self._steps_earlier + steps) // PATIENCE
        return steps - self._detour_began <= longest or (not in_test and self._is_central(function))

    def _is_central(self, function: Function) -> bool:
        if function.identity not in self._central:
            text = function.code.cell.text[function.node.start : function.node.body_end]
            self._central[function.identity] = splits_or_fits(text, self._settings)
        return self._central[function.identity]
