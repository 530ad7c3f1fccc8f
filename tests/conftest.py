"""Shared fixtures. Because this file is here, pytest lets every test import `support`."""

import os
import shutil
import subprocess

import pytest
import support


@pytest.fixture
def shell(tmp_path):
    """Runs a bash script in a scratch folder, with lpcheck on the path."""

    def run_script(script, **variables):
        path = os.path.dirname(support.LPCHECK) + os.pathsep + os.environ["PATH"]
        environment = os.environ | variables | {"PATH": path}
        return subprocess.run(
            ["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8"
        )

    return run_script


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Selenium is imported here, since the conda tests run without it."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [
        "headless",
        "disable-gpu",
        "disable-quic",
        "no-first-run",
        "disable-background-networking",
        "disable-component-update",
        "disable-sync",
        "disable-dev-shm-usage",
        "window-size=1300,1000",
    ]:
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver
