"""Reads a role from a name: `X_test`, `valLoader`, `train.csv`."""

import re
from functools import lru_cache

from pytest_splitaudit.rules.provenance import Role

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_GLUED = re.compile(r"[xyd]?(train|test|valid|val)(?:[xy]|set|data|df|ds|dl|loader|idx|labels?)?")
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "vld", "dev", "va"), "validation"),
    **dict.fromkeys(("eval", "vali", "valida", "validacao", "validacion"), "validation"),
    **dict.fromkeys(("treino", "entrenamiento"), "train"),
    **dict.fromkeys(("teste", "prueba"), "test"),
    **dict.fromkeys(("test", "testing", "tst", "te", "holdout", "heldout", "held"), "test"),
}
_MIXTURES = {"all", "full", "combined", "both", "trainval", "traintest", "and", "not", "non"}


@lru_cache(maxsize=8192)
def words_of(name: str) -> tuple[str, ...]:
    words = [word.lower() for word in _WORD.findall(name)]
    return tuple(glued[1] if (glued := _GLUED.fullmatch(word)) else word for word in words)


@lru_cache(maxsize=8192)
def role_of(name: str) -> Role | None:
    """None for a name with no role, or with two: `train_test`, `X_train_val`."""
    words = words_of(name)
    roles = {_ROLES[word] for word in words if word in _ROLES}
    if len(roles) != 1 or (_MIXTURES.intersection(words) and roles != {"train"}):
        return None
    return roles.pop()


def is_mixture(name: str) -> bool:
    return role_of(name) is None and any(word in _ROLES for word in words_of(name))


def side_of(name: str) -> str | None:
    """Whether the name says "features" or "target"."""
    words = {word.lower() for word in _WORD.findall(name)}
    words |= {word[0] for word in words if _GLUED.fullmatch(word) and word[0] in "xy"}
    features = words & {"x", "features", "feats", "inputs"}
    target = words & {"y", "label", "labels", "target", "targets"}
    return None if bool(features) == bool(target) else "features" if features else "target"
