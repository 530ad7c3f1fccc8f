"""Shared fixtures. Because this file is here, pytest lets every test import `support`."""

import os
import subprocess

import pytest
from support import LPCHECK


@pytest.fixture
def shell(tmp_path):
    """Runs a bash script in a scratch folder, with lpcheck on the path."""

    def run_script(script, **variables):
        environment = os.environ | variables | {"PATH": os.path.dirname(LPCHECK) + os.pathsep + os.environ["PATH"]}
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )

    return run_script
