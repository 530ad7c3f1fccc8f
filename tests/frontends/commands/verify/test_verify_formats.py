import json
import xml.etree.ElementTree as xml

import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from support import refusal, run, write
from support.networks import save_network

NAME = "</script><img src=x>|&"
SPEC = f"""state x in [-1, 1]
state "{NAME}" in [-1, 1]
state w in [-1, 1]
require holds: a0 <= 1.1

require "{NAME}": a0 <= 0.5
require idle: x > 2 => a0 < 0
"""
#: a0 = max(x, 0)
LAYERS = [([[1, 0, 0]], [0], "Relu"), ([[1]], [0], None)]


@pytest.fixture
def command(tmp_path):
    return ["verify", write(tmp_path / "spec.lp", SPEC), "--policy", save_network(tmp_path / "n.onnx", LAYERS)]


def test_ci_formats_report_each_requirement_on_its_line(command):
    cases = xml.fromstring(run(*command, "--format", "junit", code=1).stdout).iter("testcase")
    assert [(case.get("name"), case[0].tag) for case in cases] == [
        ("holds", "system-out"),
        (NAME, "failure"),
        ("idle", "failure"),
    ]
    alerts = json.loads(run(*command, "--format", "sarif", code=1).stdout)["runs"][0]["results"]
    lines = [alert["locations"][0]["physicalLocation"]["region"]["startLine"] for alert in alerts]
    assert list(zip([alert["ruleId"] for alert in alerts], lines)) == [("refuted", 6), ("vacuous", 7), ("note", 1)]
    markdown = run(*command, "--format", "markdown", code=1).stdout
    assert "| holds | 4 | proved |" in markdown and NAME not in markdown and "- fails at: x=" in markdown
    assert "VNN-LIB" in refusal(*command, "--format", "vnncomp")


def test_the_page_draws_the_failing_region(command, browser, tmp_path):
    run(*command, "-o", tmp_path / "page.html", code=1)
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.find_element(By.TAG_NAME, "h1").text.startswith("FAIL 1 of 3 requirements refuted, 1 vacuous")
    assert NAME in browser.find_element(By.ID, "verdicts").text
    (canvas,) = browser.find_elements(By.TAG_NAME, "canvas")
    assert canvas.get_attribute("data-across") == "x" and 1800 < int(canvas.get_attribute("data-failing")) < 2300

    # What fails is the quarter on the right, so red is there and only there.
    reddish = """const [canvas, from] = arguments;
        const scale = canvas.width / 580;
        const { data } = canvas.getContext("2d").getImageData(from * scale, 30 * scale, 80 * scale, 300 * scale);
        return data.filter((red, i) => i % 4 === 0 && red > data[i + 2] + 40).length;"""
    assert browser.execute_script(reddish, canvas, 455) > 2000 and browser.execute_script(reddish, canvas, 330) == 0
    Select(browser.find_element(By.TAG_NAME, "select")).select_by_visible_text("w")
    assert canvas.get_attribute("data-across") == "w" and browser.execute_script(reddish, canvas, 330) > 500
    assert browser.find_elements(By.TAG_NAME, "img") == []
    assert [entry for entry in browser.get_log("browser") if "getImageData" not in entry["message"]] == []
