"""What a network is taught by gradients, and what it takes over from saved weights."""

from pytest_splitaudit.static.effects.files import saved_at, spelled_path
from pytest_splitaudit.static.interpreter import scoring
from pytest_splitaudit.static.interpreter.arguments import Call
from pytest_splitaudit.static.interpreter.machine import Machine, effect
from pytest_splitaudit.static.interpreter.marks import Scored, marks_in
from pytest_splitaudit.static.interpreter.values import NONE, Constant, Value

RECENT_EVENTS = 100


@effect("set-weights")
def set_weights(m: Machine, call: Call) -> Value:
    model, given = call.positional[0], call.get("weights")
    weights = (
        saved_at(m, spelled_path(given), call) if isinstance(given, Constant) else given
    ) or NONE
    from_file = isinstance(given, Constant) or weights.loaded
    # A checkpoint that we cannot trace is most likely this very model's.
    if weights.fits or not from_file or not model.fits:
        m.heap.set(
            model, fits=weights.fits, loaded=weights.loaded or (from_file and not weights.fits)
        )
    elif any(cut.folds for fit in model.fits for cut in fit.features.strands[0].cuts):
        m.heap.set(model, fits=())
    return model


@effect("backward")
def backward(m: Machine, call: Call) -> Value:
    losses = [
        mark for mark in marks_in(call.given("rows") or call.first) if isinstance(mark, Scored)
    ]
    # A loss that is trained on is no score.
    trained_on = {event for mark in losses for event in (mark.event, mark.event.prediction)}
    m.events[-RECENT_EVENTS:] = [
        each for each in m.events[-RECENT_EVENTS:] if each not in trained_on
    ]
    m.gradients = [(mark.model, mark.event.prediction.rows) for mark in losses[-3:]] or m.gradients
    if call.fact("applies"):
        scoring.apply_gradients(m, call.place)
    return NONE


@effect("step")
def step(m: Machine, call: Call) -> Value:
    if not any(map(marks_in, call.values[1:])) and "sched" not in call.receiver_name:
        scoring.apply_gradients(m, call.place)
    return NONE
