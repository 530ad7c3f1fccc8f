"""What the readers of our CI formats require.

SARIF follows GitHub's "SARIF support for code scanning", and JUnit the schema junit-10.xsd of Jenkins's xUnit plugin.
"""

import json
import shutil
import xml.etree.ElementTree as xml

import pytest
import yaml
from support import POLICIES, ROOT, run, trace, write

CHECK = ["check", POLICIES / "pendulum.lp", "--trace", trace("pendulum", "test")]
COMMANDS = [
    [*CHECK, "--max-conflict-rate", 0.1, "--min-r2", 0.2, "--max-dropped-share", 0],
    [*CHECK, "--timeout", 1e-9],
    ["check", ROOT / "examples/published/pendulum_fc.lp"],
]
#: For each element, its required attributes, its optional ones and its children.
JUNIT = {
    "testsuites": ("", "name time tests failures errors", "testsuite"),
    "testsuite": ("name tests failures errors", "time skipped timestamp id package file", "testcase system-out"),
    "testcase": ("name", "time classname group", "skipped error failure system-out"),
    "failure": ("", "type message", ""),
    "error": ("", "type message", ""),
    "system-out": ("", "", ""),
}


def sarif(*command, **options):
    log = json.loads(run(*command, "--format", "sarif", code=None, **options).stdout)
    assert log["$schema"] and log["version"] == "2.1.0" and len(log["runs"]) == 1
    return log["runs"][0]


def place(entry):
    location = entry["locations"][0]["physicalLocation"]
    return location["artifactLocation"]["uri"], location["region"]["startLine"]


@pytest.mark.parametrize("command", COMMANDS[::2])
def test_sarif_has_what_code_scanning_requires(command):
    found = sarif(*command)
    rules = found["tool"]["driver"]["rules"]
    for rule in rules:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ["shortDescription", "fullDescription", "help"])
    assert len({rule["id"] for rule in rules}) == len(rules)
    for entry in found["results"]:
        assert entry["ruleId"] in [rule["id"] for rule in rules] and entry["message"]["text"]
        for location in entry["locations"] + entry["relatedLocations"]:
            region = location["physicalLocation"]["region"]
            assert 1 <= region["startLine"] <= region["endLine"] and 1 <= region["startColumn"] < region["endColumn"]
    fingerprints = {entry["partialFingerprints"]["primaryLocationLineHash"] for entry in found["results"]}
    assert len(fingerprints) == len(found["results"]) > 0


def test_an_alert_keeps_its_fingerprint_when_its_figures_change():
    first, second = (sarif(*CHECK, "--max-conflict-rate", 0, "--where", f"step < {n}")["results"][0] for n in (50, 99))
    assert first["message"] != second["message"] and first["partialFingerprints"] == second["partialFingerprints"]


@pytest.mark.parametrize("command", COMMANDS)
def test_junit_fits_the_schema_of_jenkins(command):
    suites = xml.fromstring(run(*command, "--format", "junit", code=None).stdout)
    for element in suites.iter():
        required, optional, children = (set(names.split()) for names in JUNIT[element.tag])
        assert required <= set(element.attrib) <= required | optional
        assert {child.tag for child in element} <= children
    counted = [len(list(suites.iter(tag))) for tag in ["testcase", "failure", "error"]]
    assert [int(suites[0].get(key)) for key in ["tests", "failures", "errors"]] == counted and sum(counted[1:]) > 0


def test_the_github_recipe_puts_its_alerts_on_a_committed_file(tmp_path, shell):
    recipe = yaml.safe_load((ROOT / "examples/ci/github-actions.yml").read_text())
    job = recipe["jobs"]["logic"]
    assert job["permissions"] == {"actions": "read", "contents": "read", "security-events": "write"}
    upload = next(step for step in job["steps"] if "upload-sarif" in step.get("uses", ""))
    assert int(upload["uses"].split("@v")[1]) >= 4
    shutil.copy(ROOT / "examples/ci/gates.toml", tmp_path)
    traces = {part.upper(): str(trace("pendulum_broken", part)) for part in ["train", "test"]}
    script = "\n".join(step["run"] for step in job["steps"] if step.get("id") in ("extract", "check"))
    assert shell(script, GITHUB_STEP_SUMMARY="summary.md", **recipe["env"] | traces).returncode == 1
    results = json.loads((tmp_path / upload["with"]["sarif_file"]).read_text())["runs"][0]["results"]
    assert {place(entry)[0] for entry in results} == {"gates.toml"} and len(results) > 1
    missed = next(entry for entry in results if entry["level"] == "error")
    assert (tmp_path / "gates.toml").read_text().splitlines()[place(missed)[1] - 1].startswith("min-return")


def test_findings_stay_on_a_program_that_is_a_file(tmp_path):
    write(tmp_path / "a b.lp", "\nneuron z {\n0: x < 0\n}")
    write(tmp_path / "g.toml", "allow = 'overlap'")
    assert place(sarif("check", "./a b.lp", "--config", "g.toml", cwd=tmp_path)["results"][0]) == ("a%20b.lp", 2)
