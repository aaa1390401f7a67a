import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pytest_splitaudit.rules.settings import Settings
from pytest_splitaudit.static.layout import Layout
from pytest_splitaudit.static.survey import survey


def is_followed(code):
    return survey("script.py", code.encode(), Settings()).has_ml


@pytest.mark.parametrize(
    "code",
    [
        "model.predict(X_test)",
        "model.evaluate(val_ds)",
        "layer.adapt(test_features)",
        "model.eval()\nfor batch in testloader: pass",
        "from torch.utils.data import DataLoader",
    ],
)
def test_code_that_uses_held_out_rows_is_followed(code):
    assert is_followed(code)


@pytest.mark.parametrize(
    "code",
    [
        "import pytest\nexpression.evaluate(max_val)",
        "expression.evalf(test_data)",
        "column.adapt(impl) if column.is_valid else value_set",
        "terms.evaluate()\naxis.validate_and_set(table)",
        "engine.evaluate(text)\nset_test_mode(True)",
        "from parsing import DataLoader",
        "self._extraInfo(constraint)",
    ],
)
def test_look_alikes_are_only_screened(code):
    assert not is_followed(code)


def test_importers_of_a_bare_fit_are_followed_only_if_they_can_have_rows():
    files = {
        "core.py": "def draw(panel, text):\n    panel.fit(text)\n",
        "banner.py": "from core import draw\n",
        "study.py": "import pandas\nimport banner\n",
    }
    surveys = {
        f"/p/{name}": survey(name, code.encode(), Settings()) for name, code in files.items()
    }
    assert Layout("/p", surveys, {}).worth_following() == {"/p/core.py", "/p/study.py"}


@pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs /proc and two cores"
)
def test_workers_end_when_the_run_is_killed(tmp_path):
    for number in range(200):
        (tmp_path / f"script{number}.py").write_text("model.fit(X, y)\n" * 300)
    command = [sys.executable, "-m", "pytest_splitaudit", "check", "--no-cache"]
    process = subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE)
    while process.poll() is None and not has_children(process.pid):
        time.sleep(0.01)
    process.kill()
    # The workers share the pipe, so it closes only when they have ended too.
    assert process.communicate(timeout=30)[0] == b""


def has_children(pid):
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{pid}\n" in status.read_text():
                return True
        except OSError:
            continue
    return False
