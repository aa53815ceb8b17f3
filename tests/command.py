"""Run the command in a scratch folder."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from hard_inputs import X, y

from gpu_clustereval.cli.main import main

FRAME = pd.DataFrame({"größe": X[:, 0], "weight": X[:, 1], "group": y})
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


def run(arguments):
    return CliRunner().invoke(
        main, arguments.split() if isinstance(arguments, str) else arguments, catch_exceptions=False
    )


def labelings(arguments):
    result = run(f"score {arguments} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)["labelings"]


def scores(arguments):
    (only,) = labelings(arguments).values()
    return only["scores"]


def save(text, name="data.csv"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def error_of(arguments):
    """The message, which must be one line, come last and end the command."""
    result = run(f"score {arguments}")
    assert (result.exit_code != 0, result.stdout) == (True, ""), result.output
    assert result.stderr.splitlines()[-1].startswith("Error: ")
    return result.stderr.splitlines()[-1]
