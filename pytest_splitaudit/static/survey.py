"""What a file's text shows without parsing: enough to tell which files can affect which."""

import re
import sys
from functools import cache
from typing import NamedTuple

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.source.documents import Unreadable, cells_of
from pytest_splitaudit.source.lines import COMMENT, STRING

# No finding can start in code that does not split, fit or name its training rows, unless it gives
# rows that it names as held out to a model.
STARTING_EFFECTS = {"split", "split-lengths", "splitter", "cross-validate", "search", "directory"}
STARTING_WORDS = (".fit_", ".partial_fit(", "run_cell_magic")
MAY_BE_ANY_WORD = ".fit("  # a panel fits its text, too
LOADING_EFFECTS = {"read", "dataset", "named-source", "frame"}
# One false match in a package's core has every file that imports it followed, so these are narrow.
_NAMES_TRAINING_ROWS = re.compile(
    r"train(?<!strain)(?<!extrain)|tr(?:(?<=\b[xy]tr)|(?<=\b[xy]_tr))n?\b"
)
_USES_A_MODEL = re.compile(
    r"\.(?:(?:predict\w*|score\w*|evaluate(?:_generator)?|adapt|backward)\(|eval\(\))"
)
_HELD_OUT = r"(?:test(?:ing)?|val(?!idate)(?:id(?:ation)?)?(?!u))"
_ROWS = r"(?:[xy]|df|ds|dl|data|(?:data)?(?:set|loader)|features|inputs|images|labels|texts?)"
_NAMES_HELD_OUT_ROWS = re.compile(
    rf"(?<![a-z])(?:(?!set_){_ROWS}_?{_HELD_OUT}(?![a-z])|{_HELD_OUT}(?:\w{{0,7}}_)?{_ROWS}\b)"
)
_TEXT = re.compile(f"{STRING}|{COMMENT}", re.DOTALL)
_IMPORT = re.compile(
    r"(?:^|[;:])[ \t]*(?:from[ \t]+(\.*)[ \t]*([\w.]*)[ \t]+)?"
    r"import[ \t]*(\([^)]*|(?:[^\n;\\]|\\\n)*)",
    re.MULTILINE,
)
_IMPORTED_NAME = re.compile(r"(?:^|[,(])[\s\\]*([\w.]+)")
_DATA_SUFFIX = re.compile(
    r"\.(?:csv|tsv|npy|npz|pkl|pickle|parquet|feather|joblib|pt|pth|h5|keras|sav|json|jsonl|xlsx)['\"]"
)
_STEM = re.compile(r"[\w.-]+\Z")
_SAVES = re.compile(
    r"\.to_(?:csv|parquet|pickle|feather|json|excel)|\.write_(?:csv|parquet)|(?:save|dump)\w*\("
)
_LOADS = re.compile(r"read|load|scan_|['\"]rb?['\"]")


class Survey(NamedTuple):
    has_ml: bool = False
    annotated: bool = False
    imports: tuple[str, ...] = ()  # dotted, with leading dots where relative
    saves: bool = False
    file_names: tuple[str, ...] = ()
    unread_names: tuple[str, ...] = ()  # those named on a line that does not load them
    length: int = 0  # of its code
    has_rows: bool = False  # it imports a library of data, or its ML is beyond doubt


def survey(path: str, content: bytes, settings: Settings) -> Survey:
    try:
        text = "\n".join(cell.text for cell in cells_of(path, content))
    except Unreadable:
        return Survey()
    wrapped = _wrapped(settings)
    code = _TEXT.sub("", text) if MAY_BE_ANY_WORD in text or _has_ml(text, wrapped) else ""
    is_certain, imports = bool(code) and _has_ml(code, wrapped), _imports(text)
    names: dict[str, bool] = {}
    for suffix in _DATA_SUFFIX.finditer(text):
        start, end = text.rfind("\n", 0, suffix.start()) + 1, text.find("\n", suffix.end())
        if stem := _STEM.search(text[max(start, suffix.start() - 80) : suffix.start()]):
            name, line = (
                stem[0] + suffix[0][:-1],
                text[max(start, suffix.start() - 200) : end if end > 0 else None][:400],
            )
            names[name] = names.get(name) or bool(_SAVES.search(line)) or not _LOADS.search(line)
    unread = tuple(name for name, is_unread in names.items() if is_unread)
    return Survey(
        is_certain or MAY_BE_ANY_WORD in code,
        "splitaudit:" in text,
        imports,
        bool(_SAVES.search(text)),
        tuple(names),
        unread,
        len(text),
        is_certain or not _data_libraries().isdisjoint(name.partition(".")[0] for name in imports),
    )


def splits_or_fits(text: str, settings: Settings) -> bool:
    """The test that a file is put to, for a part of one."""
    code = _TEXT.sub("", text)
    return MAY_BE_ANY_WORD in code or _has_ml(code, _wrapped(settings))


def _wrapped(settings: Settings) -> tuple[str, ...]:
    return tuple(name.lower() for wrapper in settings.wrappers for name in wrapper["names"])


def _has_ml(text: str, wrapped: tuple[str, ...]) -> bool:
    lowered = text.lower()
    if any(word in lowered for word in _starting_words() + wrapped):
        return True
    if "dataloader" in lowered and "torch" in lowered:
        return True
    uses_held_out = _USES_A_MODEL.search(lowered) and _NAMES_HELD_OUT_ROWS.search(lowered)
    return bool(uses_held_out or _NAMES_TRAINING_ROWS.search(lowered))


@cache
def _starting_words() -> tuple[str, ...]:
    from pytest_splitaudit.library.table import library_table  # a warm run needs no table

    names = (
        entry.name.lower() for entry in library_table().entries if entry.effect in STARTING_EFFECTS
    )
    words = {name if len(name) > 3 else f".{name}(" for name in names}.union(STARTING_WORDS)
    return tuple(
        sorted(word for word in words if not any(other in word for other in words - {word}))
    )


@cache
def _data_libraries() -> set[str]:
    from pytest_splitaudit.library.table import SAME_LIBRARY, library_table

    modules = [each.module for each in library_table().entries if each.effect in LOADING_EFFECTS]
    packages = {module.partition(".")[0] for module in (*modules, *SAME_LIBRARY)}
    return packages - sys.stdlib_module_names


def _imports(text: str) -> tuple[str, ...]:
    found: dict[str, None] = {}
    for line in re.finditer(r"import\b", text):
        start = text.rfind("\n", 0, line.start()) + 1
        match = (
            _IMPORT.search(text, start, line.end() + 4000) if line.start() - start < 200 else None
        )
        if match and match.start(3) <= line.end() + 20:
            dots, module, listed = match.groups()
            package = None if dots is None else dots + module
            names = _IMPORTED_NAME.findall(re.sub(COMMENT, "", listed))
            found.update(
                dict.fromkeys(
                    names
                    if package is None
                    else [package, *(package + "." * bool(module) + name for name in names)]
                )
            )
    return tuple(found)
