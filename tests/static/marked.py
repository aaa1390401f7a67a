"""Reads the samples: code in Markdown, with `# expect: CODE [level]` on each line to be reported.

A sample is the code blocks under one heading. A block that names a file after its language is
saved under that name. One that does not is the script, and gets the usual imports put before it.
Any warning or error that is not marked fails the sample too.
"""

import re
from pathlib import Path
from typing import NamedTuple

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.analysis import analyse

IMPORTS = """\
import keras
import numpy as np
import pandas as pd
import torch
from imblearn.over_sampling import SMOTE
from sklearn.datasets import load_iris, make_classification
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from torch.utils.data import DataLoader, Subset, TensorDataset, random_split
"""
BLOCK = re.compile(r"^```\w+ ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
MARK = re.compile(r"# expect: (.*)")


class Sample(NamedTuple):
    title: str
    files: dict[str, str]

    @property
    def expected(self):
        """(file, line, code, level or None)"""
        return [
            (name, number, *([*mark.split(), None])[:2])
            for name, text in self.files.items()
            for number, line in enumerate(text.split("\n"), 1)
            for marks in MARK.findall(line)
            for mark in marks.split(", ")
        ]


def samples():
    for page in sorted((Path(__file__).parent / "samples").glob("*.md")):
        for section in page.read_text(encoding="utf-8").split("\n## ")[1:]:
            title = section.partition("\n")[0]
            files = {
                name or "script.py": text if name else IMPORTS + text
                for name, text in BLOCK.findall(section)
            }
            yield Sample(f"{page.stem}: {title}", files)


def save(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")


def check(folder, files=None, settings=None, targets=None, cache=False, **options):
    save(folder, files or {})
    paths = sorted(str(path) for path in folder.rglob("*") if path.suffix in (".py", ".ipynb"))
    targets = [str(folder / name) for name in targets] if targets else paths
    return analyse(
        str(folder), targets, paths, settings or Settings(), cache=cache, **options
    ).findings
