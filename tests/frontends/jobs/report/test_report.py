import csv
import io
import json
import os
import shutil
import xml.etree.ElementTree as xml

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from support import POLICIES, ROOT, STATES, run, trace, write

NAMES = {"theta": 'a&b"', "theta_dot": "<img src=x onerror=alert(1)>", "z0": "</script>", "z1": "=1+1", "z2": "*a|b*"}


@pytest.fixture(scope="module")
def browser():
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


def open_report(browser, folder, program, source, *options, code=0):
    run("report", program, "--trace", source, "-o", folder / "report.html", *options, code=code)
    browser.get((folder / "report.html").as_uri())
    assert browser.get_log("browser") == []


@pytest.mark.parametrize("task", STATES)
def test_choosing_a_rule_highlights_its_steps(task, browser, tmp_path):
    open_report(browser, tmp_path, POLICIES / f"{task}.lp", trace(task, "test"))
    assert browser.find_element(By.TAG_NAME, "h1").text.startswith("PASS")
    portrait = browser.find_element(By.CSS_SELECTOR, "canvas[data-highlighted]")
    sampled, picture = int(portrait.get_attribute("data-highlighted")), portrait.screenshot_as_png
    rule = browser.find_elements(By.CLASS_NAME, "rule")[1]
    rule.click()
    support = float(rule.find_elements(By.TAG_NAME, "td")[2].text.rstrip("%")) / 100
    assert int(portrait.get_attribute("data-highlighted")) / sampled == pytest.approx(support, abs=0.02)
    assert portrait.screenshot_as_png != picture and browser.get_log("browser") == []


def test_proved_regions_cover_the_proved_share(browser, tmp_path):
    network = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
    box = ["--box", "theta=-3.1416:3.1416,theta_dot=-8:8", "--timeout", 600]
    open_report(browser, tmp_path, POLICIES / "pendulum.lp", trace("pendulum", "test"), *network, *box)
    assert (
        0.55 < float(browser.find_element(By.CSS_SELECTOR, "canvas[data-shaded]").get_attribute("data-shaded")) < 0.58
    )
    assert "proved to conflict in 57." in browser.find_element(By.TAG_NAME, "main").text


def test_programs_and_traces_of_other_shapes(browser, tmp_path):
    steps = pd.read_csv(trace("pendulum", "test"))
    steps.filter(like="z").to_csv(tmp_path / "bare.csv")
    open_report(browser, tmp_path, POLICIES / "pendulum.lp", tmp_path / "bare.csv")
    assert "no states to draw" in browser.find_element(By.TAG_NAME, "main").text
    for rules in ["0: theta < 0 or theta > 1", "0: theta + theta_dot < 0\n1: false"]:
        program = write(tmp_path / "a.lp", f"neuron z0 {{\n{rules}\nwhen (-inf, 0] -> 0\n}}")
        open_report(browser, tmp_path, program, trace("pendulum", "test"), code=1)
        assert "no rule of z0 holds" in browser.find_element(By.TAG_NAME, "header").text


def test_driving_rules_come_with_their_frames(browser, tmp_path):
    driver = ROOT / "examples/driving/fc.policy"
    run("record", driver, "--episodes", 2, "-o", tmp_path / "t.csv")
    program = write(
        tmp_path / "a.lp",
        "state d\nstate mu\nstate kappa\nneuron z0 {\nright: kappa < -0.025\nleft: kappa > 0.025 and d < 5\n"
        "never: kappa > 0.025 and d >= 5\nstraight: -0.025 <= kappa <= 0.025\nwhen (-inf, inf) -> straight\n}",
    )
    run("report", program, "--trace", tmp_path / "t.csv", "--policy", driver, "-o", tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())
    assert [menu.get_attribute("value") for menu in browser.find_elements(By.TAG_NAME, "select")[:2]] == ["d", "mu"]
    right, left, never, _ = browser.execute_script(
        """return [...document.querySelectorAll(".frames")].map((strip) => [...strip.querySelectorAll("canvas")].map(
            (canvas) => [...canvas.getContext("2d").getImageData(0, 0, 40, 24).data]))"""
    )

    def far_road_column(frame):
        row = np.reshape(frame, (24, 40, 4))[8]
        verge = row[:, 1] / (row[:, 2] + 1)  # grass and sand have little blue
        return np.flatnonzero(verge < (verge.min() + verge.max()) / 2).mean()

    assert len(left) == len(right) == 3 and never == [] and browser.get_log("browser") == []
    assert max(map(far_road_column, left)) + 5 < min(map(far_road_column, right))


def test_names_stay_text(browser, tmp_path):
    source, program = tmp_path / "t.csv", tmp_path / "<b>&.lp"
    pd.read_csv(trace("pendulum", "test")).rename(columns=NAMES).to_csv(source, index=False)
    run("extract", source, "--state", "a&*,<img*", "--neurons", "</script>,=1+1,*a|b*,z3", "-o", program)
    open_report(browser, tmp_path, program, source)
    assert [title.text.split("r2")[0].strip() for title in browser.find_elements(By.TAG_NAME, "h2")[1:3]] == [
        "</script>",
        "=1+1",
    ]
    assert not browser.find_elements(By.TAG_NAME, "img") and "<b>&.lp" in browser.title

    check = ["check", program, "--trace", source, "--format"]
    assert '"</script>"[' in "".join(xml.fromstring(run(*check, "junit").stdout).itertext())
    markdown = run(*check, "markdown").stdout
    assert "<" not in markdown and r"\*a\|b\*" in markdown
    assert json.loads(run(*check, "json").stdout)["neurons"][0]["name"] == "</script>"
    for output in [
        run("explain", program, "--trace", source, code=1),
        run("query", program, "true", "--trace", source, "--rows", "-"),
    ]:
        rows = list(csv.reader(io.StringIO(output.stdout)))
        assert "'=1+1" in rows[0] and len({len(row) for row in rows}) == 1
        assert not any(cell.startswith("=") for row in rows for cell in row)
    lines = run("explain", program, "--trace", source, "--format", "jsonl", code=1).stdout.splitlines()
    assert all("</script>" in json.loads(line)["rules"] for line in lines)
