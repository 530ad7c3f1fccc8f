import numpy as np
import pandas as pd
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from support import run, write

NAME = "</script><img src=x>"
PROGRAM = f'neuron z {{\n0: "{NAME}" <= 1\nwhen (-inf, inf) -> 0\n}}\n'


def test_one_alarm_in_a_long_run_can_be_found(browser, tmp_path):
    rows = np.arange(50_000)
    steps = pd.DataFrame({"episode": rows // 5000, NAME: 4 * (rows == 37_501), "z": 0})
    steps.to_csv(tmp_path / "steps.csv", index=False)
    run("monitor", write(tmp_path / "a.lp", PROGRAM), "--trace", "steps.csv", "-o", "run.html", code=3, cwd=tmp_path)
    browser.get((tmp_path / "run.html").as_uri())
    canvas, readout, whole = (browser.find_element(By.ID, name) for name in ("timeline", "readout", "whole"))
    assert browser.find_element(By.TAG_NAME, "h1").text.startswith("UNDECIDED") and not whole.is_enabled()

    browser.find_element(By.CLASS_NAME, "rule").click()
    sweep = """const [canvas, readout] = arguments;
        return Array.from({ length: canvas.clientWidth }, (_, offsetX) => {
          canvas.onpointermove({ offsetX });
          return readout.textContent;
        });"""
    said = set(browser.execute_script(sweep, canvas, readout))
    assert all(text.startswith("Episode 7, step 2") for text in said)
    (alarm,) = [text for text in said if "outside" in text]
    assert alarm == f'Episode 7, step 2501: score 3, outside z[0]: "{NAME}" <= 1'

    whole.click()
    ActionChains(browser).click_and_hold(canvas).move_by_offset(30, 0).release().perform()
    assert {text.split(",")[0] for text in browser.execute_script(sweep, canvas, readout)} == {"Episode 4", "Episode 5"}
    assert browser.find_elements(By.TAG_NAME, "img") == [] and browser.get_log("browser") == []
