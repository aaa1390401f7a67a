import os
import runpy
from textwrap import dedent

import pytest

from pytest_splitaudit import watching

os.environ["KERAS_BACKEND"] = "jax"

PRELUDE = """\
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_iris
from sklearn.datasets import make_blobs, make_classification, make_regression
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, SGDClassifier
from sklearn.metrics import accuracy_score, mean_squared_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, GroupShuffleSplit, KFold
from sklearn.model_selection import LeaveOneOut, ShuffleSplit, StratifiedKFold, TimeSeriesSplit
from sklearn.model_selection import cross_val_predict, cross_val_score, train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import resample, shuffle
rng = np.random.default_rng(0)
X, y = make_classification(n_samples=600, n_features=6, random_state=0)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty project, which is the working directory."""
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    return tmp_path


@pytest.fixture
def watch(folder):
    """Runs code after the prelude, as a script under the context manager."""

    def run(code, **options):
        # A name for each script, since Python caches source by it.
        script = folder / f"script{len(list(folder.glob('*.py')))}.py"
        script.write_text(PRELUDE + dedent(code), encoding="utf-8")
        with watching(quiet=True, **options) as audit:
            runpy.run_path(str(script))
        assert audit.faults == []
        audit.script = script
        audit.codes = [finding.code for finding in audit.findings]
        return audit

    return run


@pytest.fixture(scope="session")
def libraries():
    """Imported before pytester notes which modules to unload, since these cannot load twice."""
    exec(PRELUDE, {})


@pytest.fixture
def suite(libraries, pytester, monkeypatch):
    """A project for a real pytest to run. Its Python files start with the prelude."""
    (pytester.path / ".git").mkdir()
    monkeypatch.setenv("COLUMNS", "200")

    class Suite:
        path = pytester.path
        first_line = PRELUDE.count("\n") + 2

        def write(self, **files):
            for name, code in files.items():
                text = f"{PRELUDE}import pytest\n{dedent(code).lstrip()}"
                (self.path / f"{name}.py").write_text(text, encoding="utf-8")

        def configure(self, text):
            pytester.makepyprojecttoml(f"[tool.splitaudit]\n{dedent(text)}")

        def run(self, *options, mode="runtime", apart=False):
            run = pytester.runpytest_subprocess if apart else pytester.runpytest_inprocess
            result = run("--splitaudit", f"--splitaudit-mode={mode}", "-rfE", *options)
            assert result.ret != pytest.ExitCode.INTERNAL_ERROR
            result.stdout.no_fnmatch_line("*fault in the watcher*")
            return result

        def failed(self, *options, **how):
            lines = self.run(*options, **how).outlines
            heads = [line.split()[1] for line in lines if line.startswith(("FAILED", "ERROR "))]
            return sorted(head.rpartition("::")[2] for head in heads)

    return Suite()
