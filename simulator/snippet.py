"""Writes a plan as scikit-learn code that runs as it stands."""

import math

from .metrics import USUAL, Metric
from .sizing import MINIMUM_RARE_ROWS, MINIMUM_ROWS, Plan

WIDTH = 80
_LATER_GROUPS = '''

class LaterGroupsSplit(TimeSeriesSplit):
    """Scores later rows, and never trains on their groups."""

    def split(self, X, y=None, groups=None):
        for earlier, later in super().split(X):
            yield earlier[~np.isin(groups[earlier], groups[later])], later

'''


def sklearn_code(
    plan: Plan,
    metric: Metric,
    *,
    refit: bool = True,
    rare_share: float | None = None,
    groups: int | None = None,
    time_ordered: bool = False,
) -> str:
    script = _Script(plan, metric, groups, time_ordered)
    script.stand_in_data(rare_share)
    if plan.outer_folds:
        script.nested_cross_validation(plan.outer_folds, rare_share)
    elif plan.folds:
        script.search_by_folds()
    elif plan.validation:
        script.choose_on_validation(refit)
    else:
        script.fit_one_model()
    return script.text()


class _Script:
    def __init__(self, plan: Plan, metric: Metric, groups: int | None, time_ordered: bool) -> None:
        self._plan = plan
        self._rows = plan.train + plan.validation + plan.test
        self._classes = metric.task == "classification"
        self._scoring = None if metric in USUAL.values() else metric.scoring
        self._groups = groups
        self._time_ordered = time_ordered
        self._imports: dict[str, set[str]] = {}
        self._lines: list[str] = []
        self._setting = "C" if self._classes else "alpha"
        self._values = "[0.01, 0.1, 1.0, 10.0]"

    def text(self) -> str:
        imports = ["import numpy as np"] if self._groups else []
        for module, names in sorted(self._imports.items()):
            line = f"from sklearn.{module} import {', '.join(sorted(names))}"
            one_each = [f"from sklearn.{module} import {name}" for name in sorted(names)]
            imports += [line] if len(line) <= WIDTH else one_each
        return "\n".join([*imports, "", *self._lines, ""])

    def stand_in_data(self, rare_share: float | None) -> None:
        order = ", oldest row first" if self._time_ordered else ""
        self._lines.append(f"# Stand-ins: put your own data{order} and candidates here.")
        arguments = [f"n_samples={self._rows}"]
        if not self._classes:
            arguments += ["n_features=10", "noise=30"]
        elif rare_share:
            arguments += [f"weights=[{1 - rare_share:.6g}]", "flip_y=0"]
        maker = self._use("datasets", "make_classification" if self._classes else "make_regression")
        self._call("X, y", maker, *arguments, "random_state=0")
        if self._groups and self._time_ordered:
            self._lines.append(f"groups = np.arange(len(y)) * {self._groups} // len(y)")
            if self._plan.folds:
                self._use("model_selection", "TimeSeriesSplit")
                self._lines.append(_LATER_GROUPS)
        elif self._groups:
            self._lines.append(f"groups = np.arange(len(y)) % {self._groups}")
        if self._scoring:
            self._lines.append(f'scorer = {self._use("metrics", "get_scorer")}("{self._scoring}")')

    def nested_cross_validation(self, outer_folds: int, rare_share: float | None) -> None:
        if not self._plan.validation_needed:
            self._lines += [f"model = {self._pipeline()}", ""]
            scored = "model"
        else:
            self._search()
            scored = "search"
        self._lines.append(f"outer = {self._splitter(outer_folds)}")
        arguments = [scored, "X", "y", "cv=outer", *self._scoring_argument()]
        if self._groups:
            arguments.append("groups=groups")
            arguments += ['params={"groups": groups}'] if scored == "search" else []
        # Folds in time order never score their first stretch.
        in_folds = self._rows // (outer_folds + 1) * outer_folds
        self._accept_scarcity(in_folds if self._time_ordered else self._rows, rare_share)
        self._call("scores", self._use("model_selection", "cross_val_score"), *arguments)
        self._lines.append(f'print("cross-validated {self._metric()}:", scores.mean())')

    def search_by_folds(self) -> None:
        self._search()
        self._hold_out("", "rest", "test", self._plan.test)
        groups = ", groups=groups_rest" if self._groups else ""
        self._lines.append(f"search.fit(X_rest, y_rest{groups})")
        self._report("search")

    def choose_on_validation(self, refit: bool) -> None:
        self._lines += [
            "candidates = [",
            f"    {self._pipeline(f'{self._setting}=value')}",
            f"    for value in {self._values}",
            "]",
            "",
        ]
        self._hold_out("", "rest", "test", self._plan.test)
        self._hold_out("_rest", "train", "val", self._plan.validation)
        score = self._score("m.fit(X_train, y_train)", "val")
        self._lines += [
            f"scores = [{score} for m in candidates]",
            "best = candidates[scores.index(max(scores))]",
            *(["best.fit(X_rest, y_rest)"] if refit else []),
        ]
        self._report("best")

    def fit_one_model(self) -> None:
        self._lines += [f"model = {self._pipeline()}", ""]
        self._hold_out("", "train", "test", self._plan.test)
        self._lines.append("model.fit(X_train, y_train)")
        self._report("model")

    def _accept_scarcity(self, scored: int, rare_share: float | None) -> None:
        """`check` rightly warns of so few rows, but no other split would score more of them."""
        if self._groups and self._time_ordered:
            return  # it cannot count the rows of a splitter of our own
        if scored < MINIMUM_ROWS:
            code, reason = "SA101", f"there are only {self._rows} rows"
        elif rare_share and round(scored * rare_share) < MINIMUM_RARE_ROWS:
            code, reason = "SA104", "there are no more rare rows"
        else:
            return
        self._lines.append(f"# splitaudit: ignore[{code}] {reason}; report the interval")

    def _search(self) -> None:
        step = "logisticregression" if self._classes else "ridge"
        self._lines += [
            f"model = {self._pipeline()}",
            f'grid = {{"{step}__{self._setting}": {self._values}}}',
            "",
            f"folds = {self._splitter(self._plan.folds)}",
        ]
        search = self._use("model_selection", "GridSearchCV")
        self._call("search", search, "model", "grid", "cv=folds", *self._scoring_argument())

    def _hold_out(self, source: str, kept: str, held: str, rows: int) -> None:
        X, y, groups = f"X{source}", f"y{source}", f"groups{source}"
        if self._groups:
            if self._time_ordered:
                self._lines += [
                    f"{kept}, {held} = np.split(np.arange(len({y})), [-{rows}])",
                    f"{kept} = {kept}[~np.isin({groups}[{kept}], {groups}[{held}])]",
                ]
            else:
                count = math.ceil(rows * self._groups / self._rows)
                splitter = self._use("model_selection", "GroupShuffleSplit")
                self._lines += [
                    f"# {count} groups hold about {rows} rows.",
                    f"splitter = {splitter}(n_splits=1, test_size={count}, random_state=0)",
                    f"{kept}, {held} = next(splitter.split({X}, {y}, {groups}))",
                ]
            self._lines += [
                f"X_{kept}, y_{kept} = {X}[{kept}], {y}[{kept}]",
                f"X_{held}, y_{held} = {X}[{held}], {y}[{held}]",
                *(["groups_rest = groups[rest]"] if kept == "rest" else []),
            ]
            return
        stratify = [f"stratify={y}"] if self._classes else []
        order = ["shuffle=False"] if self._time_ordered else [*stratify, "random_state=0"]
        self._call(
            f"X_{kept}, X_{held}, y_{kept}, y_{held}",
            self._use("model_selection", "train_test_split"),
            *(X, y, f"test_size={rows}", *order),
        )

    def _splitter(self, folds: int | None) -> str:
        if self._time_ordered and self._groups:
            return f"LaterGroupsSplit(n_splits={folds})"
        if self._time_ordered:
            return f"{self._use('model_selection', 'TimeSeriesSplit')}(n_splits={folds})"
        name = f"{'Stratified' if self._classes else ''}{'Group' if self._groups else ''}KFold"
        shuffle = "" if name == "GroupKFold" else ", shuffle=True, random_state=0"
        return f"{self._use('model_selection', name)}(n_splits={folds}{shuffle})"

    def _pipeline(self, setting: str = "") -> str:
        model = self._use("linear_model", "LogisticRegression" if self._classes else "Ridge")
        scaler = self._use("preprocessing", "StandardScaler")
        return f"{self._use('pipeline', 'make_pipeline')}({scaler}(), {model}({setting}))"

    def _report(self, model: str) -> None:
        self._lines.append(f'print("test {self._metric()}:", {self._score(model, "test")})')

    def _score(self, model: str, part: str) -> str:
        rows = f"X_{part}, y_{part}"
        return f"scorer({model}, {rows})" if self._scoring else f"{model}.score({rows})"

    def _scoring_argument(self) -> list[str]:
        return ["scoring=scorer"] if self._scoring else []

    def _metric(self) -> str:
        return self._scoring or ("accuracy" if self._classes else "R^2")

    def _call(self, targets: str, function: str, *arguments: str) -> None:
        opening, listed = f"{targets} = {function}(", ", ".join(arguments)
        fits = len(opening) + len(listed) < WIDTH
        self._lines += [f"{opening}{listed})"] if fits else [opening, f"    {listed}", ")"]

    def _use(self, module: str, name: str) -> str:
        self._imports.setdefault(module, set()).add(name)
        return name
