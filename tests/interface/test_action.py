import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from interface.samples import LEAKY, UNSHUFFLED

ACTION_FILE = Path(__file__).parents[2] / "action.yml"
ACTION = yaml.safe_load(ACTION_FILE.read_text())


def check_step(temporary, **inputs):
    """Runs the last step as a runner would, with this environment as the installed one."""
    (temporary / "splitaudit").symlink_to(sys.prefix)
    environment = os.environ | {"RUNNER_TEMP": str(temporary), "SARIF_FILE": "", **inputs}
    command = ["bash", "-eo", "pipefail", "-c", ACTION["runs"]["steps"][-1]["run"]]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_it_annotates_and_writes_sarif(project, tmp_path):
    project.write("src/a.py", LEAKY)
    project.write("src/b.py", UNSHUFFLED)
    done = check_step(tmp_path, ARGS="src\n--ignore SA301", SARIF_FILE="out.sarif")
    assert done.returncode == 1
    assert done.stdout.startswith("::warning file=src/a.py,line=5")
    [result] = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    assert result["ruleId"] == "SA201"


def test_its_arguments_are_not_shell_code(project, tmp_path):
    done = check_step(tmp_path, ARGS="$(touch ran)")
    assert done.returncode == 2
    assert not Path("ran").exists()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_it(project):
    """Actionlint reads workflows only: one job uses the action, and one repeats its steps."""
    project.write("action/action.yml", ACTION_FILE.read_text())
    inputs = {name: {"type": "string", **spec} for name, spec in ACTION["inputs"].items()}
    use = {"uses": "./action", "with": dict.fromkeys(inputs, "x")}
    jobs = {
        name: {"runs-on": "ubuntu-latest", "steps": steps}
        for name, steps in {"use": [use], "steps": ACTION["runs"]["steps"]}.items()
    }
    workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
    project.write(".github/workflows/a.yml", yaml.safe_dump(workflow))
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
