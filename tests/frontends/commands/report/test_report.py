import csv
import io
import json
import re
import xml.etree.ElementTree as xml

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support import POLICIES, ROOT, STATES, result, run, trace, write
from support.networks import forward, record_wide_layer

NAMES = {"theta": 'a&b"', "theta_dot": "<img src=x onerror=alert(1)>", "z0": "</script>", "z1": "=1+1", "z2": "*a|b*"}


def open_report(browser, folder, program, source, *options, code=0):
    run("report", program, "--trace", source, "-o", folder / "report.html", *options, code=code)
    browser.get((folder / "report.html").as_uri())
    assert browser.get_log("browser") == []


def once_drawn(browser, condition):
    """A picture is drawn when the browser tells the page that it is near the screen, a frame or two after a click."""
    return WebDriverWait(browser, timeout=60, poll_frequency=0.02).until(lambda _: condition())


@pytest.mark.parametrize("task", STATES)
def test_choosing_a_rule_highlights_its_steps(task, browser, tmp_path):
    open_report(browser, tmp_path, POLICIES / f"{task}.lp", trace(task, "test"))
    portrait = browser.find_element(By.CSS_SELECTOR, "canvas[data-highlighted]")
    sampled, picture = int(portrait.get_attribute("data-highlighted")), portrait.screenshot_as_png
    rule = browser.find_elements(By.CLASS_NAME, "rule")[1]
    rule.click()
    once_drawn(browser, lambda: int(portrait.get_attribute("data-highlighted")) != sampled)
    support = float(rule.find_elements(By.TAG_NAME, "td")[2].text.rstrip("%")) / 100
    assert int(portrait.get_attribute("data-highlighted")) / sampled == pytest.approx(support, abs=0.02)
    assert portrait.screenshot_as_png != picture and browser.get_log("browser") == []


@pytest.mark.parametrize(
    "program, gate, code, badge, colour",
    [
        ("pendulum.lp", [], 0, "NOT JUDGED", "unjudged"),
        ("pendulum.lp", ["--max-conflict-rate", 0.2], 0, "PASS", "pass"),
        ("pendulum.lp", ["--max-conflict-rate", 0.1], 1, "FAIL", "fail"),
        ("saturated", ["--max-conflict-rate", 1], 0, "SATURATED", "unjudged"),
    ],
)
def test_only_a_judged_pass_is_green(program, gate, code, badge, colour, browser, wide, tmp_path):
    pendulum = POLICIES / program, trace("pendulum", "test")
    inputs = (wide[0] / "a.lp", wide[0] / "t.csv") if program == "saturated" else pendulum
    open_report(browser, tmp_path, *inputs, *gate, code=code)
    header = browser.find_element(By.TAG_NAME, "header")
    assert header.text.startswith(badge) and header.get_attribute("class") == colour and "Not judged: " in header.text
    assert ("it is saturated at" in header.text) == (program == "saturated")


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    layers = record_wide_layer(folder, 40)
    run("extract", folder / "t.csv", "--state", "s?", "--neurons", "z*", "--shape", "trees", "-o", folder / "a.lp")
    return folder, layers, pd.read_csv(folder / "t.csv")


def listed(browser):
    return browser.execute_script('return [...document.querySelectorAll(".neuron")].map((node) => node.dataset.name)')


def test_neurons_are_ranked_sorted_and_searched(browser, wide, tmp_path):
    folder, _, steps = wide
    open_report(browser, tmp_path, folder / "a.lp", folder / "t.csv")
    found = result("report", folder / "a.lp", "--trace", folder / "t.csv", "-o", tmp_path / "other.html")
    ranked = [entry["neuron"] for entry in found["ranking"]]
    inferred = pd.read_csv(io.StringIO(run("explain", folder / "a.lp", "--trace", folder / "t.csv", code=1).stdout))
    for entry in found["ranking"][::13]:
        rules = next(neuron["reduced"] for neuron in found["neurons"] if neuron["name"] == entry["neuron"])
        holds = np.array([steps.eval(rules[str(label)]) for label in range(len(rules))])[inferred[entry["neuron"]]]
        assert entry["lift"] == pytest.approx(holds.diagonal().mean() - holds.mean())
    assert [link.text for link in browser.find_elements(By.CSS_SELECTOR, "#leaders button")] == ranked[:8]

    assert listed(browser) == ranked[:12]
    browser.find_element(By.ID, "more").click()
    assert listed(browser) == ranked[:24]
    Select(browser.find_element(By.ID, "order")).select_by_visible_text("place in the program")
    assert listed(browser) == [f"z{n}" for n in range(12)]
    search = browser.find_element(By.ID, "search")
    for text, names in [("z3", ["z3"]), ("Z3", ["z3", *(f"z{n}" for n in range(30, 40))]), ("nothing", [])]:
        search.send_keys(Keys.CONTROL, "a", Keys.NULL, text)
        assert listed(browser) == names and not browser.find_element(By.ID, "more").is_displayed()
    browser.find_elements(By.CSS_SELECTOR, "#leaders button")[5].click()
    assert listed(browser) == [ranked[5]]
    assert once_drawn(browser, lambda: browser.find_elements(By.CSS_SELECTOR, "canvas[data-highlighted]"))
    state = browser.find_element(By.CSS_SELECTOR, "#states button")
    state.click()
    neurons = (folder / "a.lp").read_text().split("\nneuron ")[1:]
    users = sum(bool(re.search(rf"\b{state.text}\b", text)) for text in neurons)
    assert re.search(rf"\b({users} of 40 match|of {users}$)", browser.find_element(By.ID, "count").text)
    assert browser.get_log("browser") == []


def test_a_conflict_is_shown_where_it_happens(browser, tmp_path):
    open_report(browser, tmp_path, POLICIES / "pendulum.lp", trace("pendulum", "test"))
    picture, size = browser.find_element(By.ID, "conflict-states"), browser.execute_script("return data.sample.size")
    first, second = browser.find_elements(By.CLASS_NAME, "conflict")[:2]

    def marked():
        return int(picture.get_attribute("data-marked")) / size

    assert marked() == pytest.approx(0.1328, abs=0.02)
    first.click()
    assert marked() == pytest.approx(int(first.text.split()[0]) / 10_000, abs=0.012)
    # Tab goes on from a row, and Space chooses.
    first.send_keys(Keys.TAB)
    assert browser.switch_to.active_element == second
    second.send_keys(Keys.SPACE)
    assert (first.get_attribute("aria-selected"), second.get_attribute("aria-selected")) == ("false", "true")
    cells = browser.find_elements(By.CSS_SELECTOR, '.neuron[data-name="z1"] .rule td:last-child')
    cut = re.search(r"neuron z1 .*?when \(-inf, (\S+)\]", (POLICIES / "pendulum.lp").read_text(), re.S)[1]
    assert f"up to {float(cut):.6g}" in [cell.text for cell in cells]


def test_printing_draws_every_neuron_and_a_phone_needs_no_sideways_scrolling(browser, wide, tmp_path):
    open_report(browser, tmp_path, wide[0] / "a.lp", wide[0] / "t.csv")
    assert len(browser.find_elements(By.CSS_SELECTOR, "canvas[data-highlighted]")) < 12
    browser.print_page()
    assert len(browser.find_elements(By.CSS_SELECTOR, "canvas[data-highlighted]")) == 12
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    width = browser.execute_script("return document.documentElement.scrollWidth")
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert width <= 390


@pytest.mark.parametrize("shape", ["boxes", "slabs"])
def test_calibrated_rules_with_a_policy(shape, browser, wide, tmp_path):
    folder, layers, steps = wide
    program, calibrated = tmp_path / "a.lp", ["--coverage", 0.9, "--shape", shape]
    run("extract", folder / "t.csv", "--state", "s?", "--neurons", "z*", *calibrated, "-o", program)
    open_report(browser, tmp_path, program, folder / "t.csv", "--policy", folder / "p.onnx")
    responses = forward(layers, steps.filter(regex=r"^s\d"))[0]
    effects = abs(responses - responses.mean(axis=0)).mean(axis=0) * abs(layers[-1][0]).mean(axis=0)
    assert listed(browser) == [f"z{n}" for n in np.argsort(-effects)[:12]]

    neuron = browser.find_element(By.CLASS_NAME, "neuron")
    menu, bands = Select(neuron.find_element(By.TAG_NAME, "select")), neuron.find_element(By.TAG_NAME, "canvas")
    assert ("sum" in menu.first_selected_option.text) == (shape == "slabs")
    # What is drawn as a rule's band must hold the same steps as the rule itself.
    assert browser.execute_script(
        """const { rules, sums } = data.ranked[0], { states } = data.sample;
        const value = (v, i) => states[v]?.[i] ?? sums[v - states.length].reduce(
            (total, [state, factor]) => total + factor * states[state][i], 0);
        const inside = (box, i) => Object.entries(box).every(
            ([v, [low, high]]) => value(v, i) >= (low ?? -Infinity) && value(v, i) <= (high ?? Infinity));
        return rules.every((rule) => rule.holds.filter((holds, i) => holds != inside(rule.box, i)).length <= 1);"""
    )
    picture = bands.screenshot_as_png
    menu.select_by_index(0 if menu.first_selected_option.text != "s0" else 1)
    assert bands.screenshot_as_png != picture and browser.get_log("browser") == []


def test_a_recurrent_policy_ranks_the_neurons(tmp_path):
    policy, steps = ROOT / "examples/pendulum/gru.policy", tmp_path / "t.csv"
    run("record", policy, "--episodes", 2, "-o", steps)
    run("extract", steps, "--state", STATES["pendulum"], "--neurons", "z*", "-o", tmp_path / "a.lp")
    found = result("report", tmp_path / "a.lp", "--trace", steps, "--policy", policy, "-o", tmp_path / "r.html")
    ablations = result("ablate", policy, "--trace", steps, "--at", "mean")["ablations"]
    assert found["ranked_by"] == "effect"
    assert [([entry["neuron"]], entry["effect"]) for entry in found["ranking"]] == [
        (ablation["neurons"], ablation["effect"]) for ablation in ablations
    ]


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
    menus = browser.find_elements(By.CSS_SELECTOR, ".neuron select")
    assert [menu.get_attribute("value") for menu in menus[:2]] == ["d", "mu"]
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
    titles = browser.find_elements(By.CSS_SELECTOR, ".neuron h2")
    assert {title.text.split("lift")[0].strip() for title in titles} == {"</script>", "=1+1", "*a|b*", "z3"}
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
