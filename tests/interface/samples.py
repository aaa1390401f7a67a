"""Code and notebooks that the interface tests share."""

import json
from importlib.util import decode_source

from hypothesis import settings

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)

IMPORTS = """\
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.model_selection import KFold, train_test_split
from sklearn.preprocessing import StandardScaler
"""
SPLIT = (
    "X_tr, X_te, y_tr, y_te = train_test_split(X, y, test_size={}, stratify=y, random_state=0)\n"
)
CANCER = IMPORTS + "X, y = load_breast_cancer(return_X_y=True)\n"

# Each has exactly one finding at warning level, on its line 2 or 5.
UNSHUFFLED = "from sklearn.model_selection import KFold\nfolds = KFold(n_splits=5)\n"
LEAKY = CANCER + "X = StandardScaler().fit_transform(X)\n" + SPLIT.format(150)
SMALL = IMPORTS + "X, y = load_iris(return_X_y=True)\n" + SPLIT.format(0.2)
TAIL = "def train(model, X, y):\n    model.fit(X, y, validation_split=0.2)\n"
# One finding at note level, SA307.
UNSEEDED = CANCER + SPLIT.format(150).replace(", random_state=0", "")
CLEAN = CANCER + SPLIT.format(150)

HEADLINES = {
    "SA101": (SMALL, CLEAN),
    "SA201": (LEAKY, CLEAN + "X_tr = StandardScaler().fit_transform(X_tr)\n"),
    "SA301": (UNSHUFFLED, UNSHUFFLED.replace("=5", "=5, shuffle=True, random_state=0")),
    "SA302": (TAIL, "def train(model, X, y, held):\n    model.fit(X, y, validation_data=held)\n"),
}


def notebook(*sources, style="jupyter", language="python", outputs=()):
    """A notebook's text as each editor saves it. A source that starts with `# ` is Markdown."""
    cells = []
    for source in sources:
        text = source if style == "kaggle" else source.splitlines(keepends=True)
        if source.startswith("# "):
            cells.append({"cell_type": "markdown", "metadata": {}, "source": text})
        else:
            code = {"cell_type": "code", "execution_count": None, "metadata": {}}
            cells.append({**code, "outputs": list(outputs), "source": text})
    metadata = {
        "jupyter": {"kernelspec": {"language": language, "name": language}},
        "colab": {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}},
        "kaggle": {"kernelspec": {"language": language}, "language_info": {"name": language}},
        "vscode": {"language_info": {"name": language}},
    }[style]
    document = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    if style == "kaggle":
        return json.dumps(document, separators=(",", ":")).replace(">", "\\u003e")
    text = json.dumps(document, indent=2 if style == "colab" else 1, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if style == "vscode" else text


NOTEBOOK_STYLES = ("jupyter", "colab", "kaggle", "vscode")


def code_of(file):
    """All the code of a script or a notebook, read without the product."""
    if file.suffix == ".py":
        return decode_source(file.read_bytes())
    cells = json.loads(file.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
