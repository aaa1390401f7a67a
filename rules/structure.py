"""Order, groups and classes in the rows of a split, and advice that respects them."""

import re

from pytest_splitaudit.rules.events import Split, Task
from pytest_splitaudit.rules.findings import Related
from pytest_splitaudit.rules.rows import Lag, LookAhead, Origin
from pytest_splitaudit.rules.run import Run, sources_of

_GROUP_NAME = re.compile(
    r"(patient|subject|participant|speaker|person|individual|hospital|lesion|mouse|animal)"
    r"[ _-]?(id|nbr|no|num|number|code)?|(user|session|recording|group)[ _-]?id",
    re.IGNORECASE,
)


def sorted_by_target(run: Run, split: Split) -> Related | None:
    """Why the rows that enter the split are known to be in the order of their target."""
    targets = [split.target, *(fit.target for fit in run.fits_on(split))]
    names = {mark.column for rows in targets if rows for mark in rows.marked(Origin)}
    names |= run.target_columns(split)
    if not any(targets):  # a trainer finds its target by name
        names |= {"label", "labels"}
    for rows in split.inputs:
        order = rows.order
        if order.kind == "sorted" and (order.column is None or order.column in names):
            return order.why or Related(split.place, "sorted by target")
    for rows in filter(None, targets if split.kind == "folds" else targets[:1]):
        if rows.order.kind == "sorted" and rows.order.column is None:
            return rows.order.why
    return None


def known_shuffled(split: Split) -> bool:
    return bool(split.inputs) and split.inputs[0].order.kind == "shuffled"


def lag_evidence(run: Run, split: Split) -> Related | None:
    """What shows that neighbouring rows share values, or that the user says they are in time."""
    for rows in split.inputs:
        for lag in rows.marked(Lag):
            return Related(lag.place, f"{lag.step} ties each row to the rows before it")
        for lead in rows.marked(LookAhead):
            return Related(lead.place, f"{lead.step} ties each row to the rows after it")
    for column in declared(split, run.settings.time_columns):
        return Related(split.place, f"`{column}` is a declared time column")
    return None


def in_time_order(run: Run, split: Split) -> bool:
    timed = split.scheme == "time" or any(rows.order.kind == "time" for rows in split.inputs)
    return timed or lag_evidence(run, split) is not None


def declared(split: Split, columns: tuple[str, ...]) -> list[str]:
    sources = sources_of(split)
    return [name for name in columns if any(name in source.columns_seen for source in sources)]


def group_like_columns(split: Split) -> list[str]:
    seen = {name for source in sources_of(split) for name in source.columns_seen}
    return sorted(name for name in seen if _GROUP_NAME.fullmatch(name))


def has_groups(run: Run, split: Split) -> bool:
    named = declared(split, run.settings.group_columns) or group_like_columns(split)
    return bool(named or split.groups_at or split.scheme == "groups")


def is_plain(run: Run, split: Split) -> bool:
    """No sign of time or groups, so shuffling is safe advice."""
    return not in_time_order(run, split) and not has_groups(run, split)


def task_of(run: Run, split: Split) -> Task | None:
    tasks = [split.task, *(fit.task for fit in run.fits_on(split))]
    if split.stratified or any(source.class_count for source in sources_of(split)):
        tasks.append("classification")
    return next(filter(None, tasks), None)


def rarest_share(split: Split) -> float | None:
    """Known only while the rows are a fair sample of their source."""
    for rows in split.inputs:
        for strand in rows.strands:
            if strand.source.rarest_share and all(cut.kind == "random" for cut in strand.cuts):
                return strand.source.rarest_share
    return None


def safe_splitter(run: Run, split: Split) -> str:
    if in_time_order(run, split):
        return "TimeSeriesSplit(5)"
    stratified = "Stratified" if task_of(run, split) == "classification" else ""
    if has_groups(run, split):
        return f"{stratified}GroupKFold(5) with groups="
    return f"{stratified}KFold(5, shuffle=True, random_state=0)"


def unless_ordered(run: Run, split: Split) -> str:
    """The exception that goes with advice to shuffle."""
    if not is_plain(run, split):
        return ""
    return " If the rows are in time order or in groups, use TimeSeriesSplit or GroupKFold."
