import re
import runpy
import shutil
from pathlib import Path

from static.marked import check

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_only_the_leaky_harness_has_findings(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    found = [(Path(each.place.path).name, each.code) for each in check(tmp_path)]
    assert found == [("leaky.py", code) for code in ("SA201", "SA201", "SA301", "SA101")]


def test_both_run_and_sorted_folds_wreck_the_leaky_score(capsys):
    scores = []
    for name in ("leaky.py", "corrected.py"):
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        scores.append(float(re.search(r"\d\.\d\d", capsys.readouterr().out)[0]))
    assert scores[0] < 0.6 < 0.9 < scores[1]
