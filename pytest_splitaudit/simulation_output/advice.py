"""A plan in sentences: what its counts buy, and what they rest on."""

import math
from dataclasses import dataclass

from pytest_splitaudit.simulator import evidence, sizing
from pytest_splitaudit.simulator.evidence import Task
from pytest_splitaudit.simulator.metrics import Metric
from pytest_splitaudit.simulator.sizing import Plan


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a plan was made for."""

    rows: int
    candidates: int
    metric: Metric
    refit: bool
    accuracy: float
    spread: float | None
    margin: float | None
    rare_share: float | None
    groups: int | None
    time_ordered: bool
    own_count: bool
    """The validation count comes from the user's data, not from the evidence table."""

    @property
    def task(self) -> Task:
        return self.metric.task

    def margin_on(self, rows: int) -> float:
        return sizing.score_margin(rows, self.task, self.accuracy, self.spread)


def headline(plan: Plan, request: Request) -> str:
    rows = f"{request.rows:,} rows"
    if plan.outer_folds:
        nested = "nested " if plan.validation_needed else ""
        return f"{rows}: use {nested}{plan.outer_folds}-fold cross-validation, with no test set"
    if plan.folds:
        return f"{rows}: test on {plan.test:,}, and choose by {plan.folds}-fold on the rest"
    if not plan.validation:
        return f"{rows}: test on {plan.test:,}, and train on the rest"
    return f"{rows}: choose on {plan.validation:,}, and test on {plan.test:,}"


def parts(plan: Plan) -> dict[str, int]:
    first = "cross-validation" if plan.folds else "train"
    counts = {first: plan.train, "validation": plan.validation, "test": plan.test}
    return {name: rows for name, rows in counts.items() if rows}


def what_it_buys(plan: Plan, request: Request) -> list[str]:
    return [*_selection(plan, request), *_precision(plan, request)]


def assumptions(plan: Plan, request: Request) -> list[str]:
    found = []
    if plan.validation_needed and not request.own_count:
        found.append(_source_of_count(request))
    if plan.validation:
        found.append(
            "The winner is refitted on training and validation rows together."
            if request.refit
            else "The winner is shipped as trained, so validation rows are lost to training."
        )
    elif plan.folds and not request.refit:
        found.append("K-fold leaves no one fitted model, so its winner has to be refitted.")
    if request.spread:
        share = ", as a share of it" if request.metric.unit == "share" else ""
        found.append(
            f"The standard error of the {request.metric.label} on n rows is "
            f"{request.spread:g} / sqrt(n){share}."
        )
    elif request.task == "classification":
        found.append(f"Accuracy is near {request.accuracy:g}.")
    else:
        found.append("Errors are roughly normal; heavy tails widen the margin.")
    floor = [f"{sizing.MINIMUM_ROWS} rows"]
    floor += [f"{sizing.MINIMUM_RARE_ROWS} of the rarest class"] if request.rare_share else []
    floor += [f"{sizing.MINIMUM_GROUPS} groups"] if request.groups else []
    found.append(f"The least for any held-out part: {', '.join(floor)}.")
    if request.groups:
        found.append("Groups are of similar size, and each stays within one part.")
    if request.time_ordered:
        found.append("Later rows are held out. Neighbours that are alike widen the margin.")
    if request.groups and request.time_ordered:
        found.append("A group with held-out rows is not trained on, so training gets fewer rows.")
    if not (request.groups or request.time_ordered):
        found.append("Rows are independent, with no groups or time order; --help has both.")
    return found


def loss_text(loss: float, metric: Metric) -> str:
    if metric.unit == "points":
        return f"{_points(loss)} of {metric.label}"
    return f"{loss:.2g} {metric.label}"


def _selection(plan: Plan, request: Request) -> list[str]:
    if not plan.validation_needed:
        return ["With one candidate there is nothing to choose, so no validation rows."]
    if plan.folds:
        found = [
            f"Choosing among {request.candidates:,} candidates takes {plan.validation_needed:,} "
            "validation rows, which this data cannot spare. K-fold lets each row serve for both."
        ]
        if not request.own_count:
            found.append(_kfold_evidence(plan.train))
        return found
    if request.own_count:
        return []
    mean, tail = evidence.loss_and_tail(plan.validation, request.candidates, request.task)
    found = [
        f"In simulation, choosing among {request.candidates:,} candidates on {plan.validation:,} "
        f"rows lost {loss_text(mean, request.metric)} on average against the best of them. One run "
        f"in a hundred lost over {loss_text(tail, request.metric)}."
    ]
    if plan.validation > plan.validation_needed:
        found.append(f"{plan.validation_needed:,} validation rows would do; more are cheap here.")
    return found


def _kfold_evidence(rows: int) -> str:
    measured = evidence.kfold_gain(rows)
    cut = measured["gain"]["mean"] / measured["excess_holdout"]["mean"]
    wins, ties, losses = (measured[key]["mean"] for key in ("wins", "ties", "losses"))
    return (
        f"On {measured['rows']:,} rows of the article's problem, {measured['folds']}-fold cut the "
        f"avoidable error by {cut:.0%} against an 80/20 split. It won {wins:.0%} of runs, tied "
        f"{ties:.0%} and lost {losses:.0%}."
    )


def _precision(plan: Plan, request: Request) -> list[str]:
    reach = _margin_text(plan.margin, request.metric)
    scored = plan.test or request.rows
    if plan.test:
        found = [f"{plan.test:,} test rows give the final score within {reach}, at 95%."]
    else:
        found = [
            "No test set can be spared. The outer folds score rows that the choice never saw, "
            f"and give the score within {reach} at best, as folds share their training rows."
        ]
    if scored < plan.test_needed:
        wanted = _margin_text(request.margin or sizing.DEFAULT_MARGIN, request.metric)
        takes = f"takes {plan.test_needed:,} test rows"
        if request.margin:
            found.append(f"A test set here cannot give the {wanted} asked for: that {takes}.")
        else:
            found.append(f"Getting within {wanted} {takes}; --margin asks for a precision.")
        if plan.test and request.margin:
            pooled = request.margin_on(request.rows)
            found.append(
                "Nested cross-validation would score every row, and at best get within "
                f"{_margin_text(pooled, request.metric)}. Its folds share rows, so expect wider."
            )
    if request.rare_share and request.rare_share <= sizing.USUAL_TEST_SHARE:
        rare = max(1, round(scored * request.rare_share))
        low, high = sizing.wilson_interval(request.accuracy, rare)
        found.append(
            f"About {rare:,} scored rows are of the rarest class: a recall of "
            f"{request.accuracy:g} on them could be anything from {low:.2f} to {high:.2f}."
        )
    if request.groups:
        groups = math.ceil(scored * request.groups / request.rows)
        worst = request.margin_on(groups)
        found.append(
            f"The scored rows span {groups:,} groups. If a group's rows are all alike, the "
            f"margin is {_margin_text(worst, request.metric)}."
        )
    return found


def _source_of_count(request: Request) -> str:
    sizes = evidence.measured_candidates(request.task)
    problem = (
        "a simulated two-class problem"
        if request.task == "classification"
        else "the article's regression problem, reconstructed"
    )
    beyond = (
        f" It was measured up to {sizes[-1]:,} candidates, so take it as a least count."
        if request.candidates > sizes[-1]
        else ""
    )
    return (
        f"The validation count keeps the mean loss within "
        f"{loss_text(sizing.tolerance(request.task), request.metric)} on {problem}.{beyond} "
        "Your candidates may differ: --data measures them."
    )


def _margin_text(margin: float, metric: Metric) -> str:
    if metric.unit == "share":
        return f"{_percent(margin)}% of the {metric.label}"
    return _points(margin) if metric.unit == "points" else loss_text(margin, metric)


def _points(share: float) -> str:
    figure = _percent(share)
    return f"{figure} point" if figure == "1" else f"{figure} points"


def _percent(share: float) -> str:
    return f"{float(f'{100 * share:.2g}'):g}"
