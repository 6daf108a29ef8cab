"""Bad input ends in one clear line, and leaves nothing behind."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import analysis
from tests.support import papermill
from tests.support.servers import free_port

pytestmark = pytest.mark.slow


def no_hub():
    return os.environ | {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(Path("hf").absolute())}


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"n_bot": 50, "data": "demo"}, "Did you mean n_boot"),
        ({"model": "1.10", "data": "demo"}, "-r model"),
        ({}, "Cannot get Kelly0510/FitAQA .* -p data demo"),
    ],
)
def test_bad_input_ends_in_one_clear_line(parameters, message):
    done = papermill("fitaqa", env=no_hub(), **parameters)
    assert done.returncode != 0 and re.match(f"InputError: .*{message}", done.stderr.strip().splitlines()[-1])
    assert not Path("reports").exists() and analysis.list_runs().empty


def test_a_hub_that_cannot_be_reached_is_not_asked_again_and_again():
    script = "import analysis; analysis.evaluate('fitaqa', 'no/such-model', data='demo')"
    done = subprocess.run([sys.executable, "-c", script], env=no_hub(), capture_output=True, text=True)
    assert re.search("InputError: .*the Hub does not give it", done.stderr.strip().splitlines()[-1])
    assert "Retrying" not in done.stderr and analysis.list_runs().empty
