"""No command destroys what the user has."""

import os
import resource
import shlex
import shutil
import signal
import subprocess

import onnx
import pytest
from support import LPCHECK, POLICIES, ROOT, extract, refusal, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
POLICY = ROOT / "examples/pendulum/policy.onnx"


@pytest.mark.parametrize(
    "text, cause",
    [
        (None, "cannot open"),
        ("x,y\n1,2\n", 'no column matches "z*"'),
        ("x,z0\n1,2\n3,NaN\n", 't.csv:3: column "z0"'),
        ("x,z0\n", "no rows"),
        ("x,z0\n1,2\n1e39,2\n", "float32"),
        ("\0\1\2\3\4", "not a trace"),
        ("x,z0\n1," + "9" * 20_000_000, "t.csv"),
        (",".join(["x"] * 70000) + "\n" + ",".join(["1"] * 70000), "65536 columns"),
    ],
    ids=range(8),
)
def test_bad_input_leaves_earlier_output_untouched(text, cause, tmp_path):
    if text is not None:
        write(tmp_path / "t.csv", text)
    output = write(tmp_path / "a.lp", "earlier")
    assert cause in refusal("extract", tmp_path / "t.csv", "--state", "x", "--neurons", "z*", "-o", output)
    assert output.read_text() == "earlier" and {path.name for path in tmp_path.iterdir()} <= {"a.lp", "t.csv"}


def test_a_failed_write_is_an_error_and_leaves_nothing(tmp_path):
    output = write(tmp_path / "a.html", "earlier")
    message = refusal(
        "report",
        PROGRAM,
        "--trace",
        TEST,
        "-o",
        output,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "cannot write" in message and output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, os.fdopen(writer, "w") as closed:
        assert [subprocess.run([LPCHECK, "check", PROGRAM], stdout=sink).returncode for sink in (full, closed)] == [
            2,
            2,
        ]


def test_an_interrupt_leaves_nothing(tmp_path):
    command = [LPCHECK, "query", PROGRAM, "true", "--trace", "-", "--rows", tmp_path / "rows.csv"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(TEST.read_bytes() + TEST.read_bytes().split(b"\n", 1)[1] * 4)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert list(tmp_path.iterdir()) == []


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "script",
    [
        "lpcheck record m.onnx --env pendulum -o m.data",
        "lpcheck record m.onnx --env pendulum -o m.onnx",
        "lpcheck query p.lp true --policy m.onnx --observation $ANGLE --trace t.csv --rows m.data",
        "lpcheck report p.lp --trace t.csv --config gates.toml -o gates.toml",
        "lpcheck report p.lp --trace t.csv --baseline old.json --max-increase 1 -o old.json",
        "lpcheck report p.lp --trace t.csv --config baseline.toml -o old.json",
        "lpcheck report p.lp --trace - -o t.csv < t.csv",
        "lpcheck report - --trace t.csv -o p.lp < p.lp",
        "lpcheck record m.onnx --observation $ANGLE --trace - -o link.csv < t.csv",
        "lpcheck query p.lp true --trace /dev/stdin --rows t.csv < t.csv",
        "lpcheck certify p.lp --policy m.onnx --observation $ANGLE --trace t.csv -o p.lp",
        "lpcheck explain p.lp --trace t.csv >> t.csv",
    ],
)
def test_no_output_replaces_an_input(script, shell, tmp_path):
    external = {"save_as_external_data": True, "location": "m.data", "size_threshold": 0}
    onnx.save(onnx.load(POLICY), str(tmp_path / "m.onnx"), **external)
    program = extract(shutil.copy(trace("pendulum", "test"), tmp_path / "t.csv"), tmp_path / "p.lp")
    (tmp_path / "link.csv").symlink_to("t.csv")
    write(tmp_path / "old.json", run("check", program, "--trace", tmp_path / "t.csv", "--format", "json").stdout)
    write(tmp_path / "gates.toml", "max-conflict-rate = 1\n")
    write(tmp_path / "baseline.toml", 'baseline = "old.json"\nmax-increase = 1\n')
    before = contents(tmp_path)
    done = shell(script, ANGLE="cos(theta),sin(theta),theta_dot")
    assert done.returncode == 2 and "would replace this input" in done.stderr and contents(tmp_path) == before


def test_reduce_and_convert_work_in_place(tmp_path):
    program = write(tmp_path / "p.lp", "neuron z0 {\n0: x <= 1 and x <= 2\n1: x > 1\n}\n")
    run("reduce", program, "-o", program)
    run("convert", program, "-o", program)
    assert "0: x <= 1\n" in program.read_text()


VERIFY = f"lpcheck verify {shlex.quote(str(POLICY.with_name('requirements.lp')))} --policy {shlex.quote(str(POLICY))}"
RECORD = f"lpcheck record {shlex.quote(str(POLICY))} --env pendulum --episodes 1"


@pytest.mark.parametrize(
    "script",
    [
        f"{VERIFY} -o new --proofs ./folder/../new",
        f"{VERIFY} --violations folder/new --trajectory $PWD/to-folder/new",
        f"{VERIFY} -o new --violations to-new",
        f"{VERIFY} -o to-to-new --violations to-new",
        f"{VERIFY} -o old --proofs hard",
        f"{VERIFY} --violations - --proofs -",
        f"{VERIFY} --violations - --proofs /dev/stdout > /dev/null",
        f"{VERIFY} --violations - --proofs old >> old",
        f"{VERIFY} --violations hard >> old",
        "lpcheck monitor p.lp --trace t.csv --scores new -o ./new",
    ],
    ids=lambda script: script.removeprefix(VERIFY),
)
def test_no_output_replaces_another(script, shell, tmp_path):
    shell("mkdir folder; ln -s folder to-folder; ln -s new to-new; ln -s to-new to-to-new; echo a > old; ln old hard")
    before = contents(tmp_path)
    done = shell(script)
    assert done.returncode == 2 and "would be lost" in done.stderr and contents(tmp_path) == before


def test_outputs_may_share_a_device_and_follow_a_link_to_a_new_file(shell, tmp_path):
    (tmp_path / "link").symlink_to("new.csv")
    assert shell(f"{VERIFY} -o /dev/null --proofs /dev/null --violations link > /dev/null").returncode == 1
    assert (tmp_path / "link").is_symlink() and (tmp_path / "new.csv").read_text().startswith("requirement,")


@pytest.fixture
def project(tmp_path):
    """None of its files is opened, so they need not be what they are called."""
    for name in ["a.policy", "logs/1.csv", "bag/0.db3", "out/train.csv", "spec.lp", "old.json", "robot.xml", "x"]:
        (tmp_path / "p" / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / "p" / name, "neuron z0 {\n0: true\n}\n")
    settings = 'policy = "a.policy"\ntrace = ["absent*.csv", "logs/*.csv", "bag", "later.csv"]\n'
    settings += 'test = "out/train.csv"\nrequirements = "spec.lp"\nmodel = "robot.xml"\nstate = "x"\n'
    settings += '[gates]\nbaseline = "old.json"\n'
    return write(tmp_path / "p/lpcheck.toml", settings).parent


@pytest.mark.parametrize(
    "script",
    [
        *(f"{RECORD} -o p/{name}" for name in ["lpcheck.toml", "logs/1.csv", "bag/0.db3", "old.json", "robot.xml"]),
        f"cd p; {RECORD} --config none -o out/train.csv",
        f"cd p/logs; {RECORD} -o ../spec.lp",
        f"ln -s p/spec.lp link; {RECORD} -o link",
        f"ln p/spec.lp hard; cd p; {RECORD} --config none -o ../hard",
        f"lpcheck run {shlex.quote(str(POLICY))} --env pendulum -o p/out",
        "cd p; lpcheck reduce spec.lp -o spec.lp",
        "cd p; lpcheck train --env pendulum --arch fc --steps 1 -o a.policy",
    ],
    ids=lambda script: script.replace(RECORD, "record")[-40:],
)
def test_no_output_replaces_a_file_of_a_project(script, project, shell):
    before = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    done = shell(script)
    assert done.returncode == 2 and "would replace this file, which" in done.stderr
    assert {path: path.read_bytes() for path in before} == before and "lpcheck.toml" in done.stderr


def test_what_a_project_does_not_hold_may_be_written(project, shell):
    assert shell(f"for name in x later.csv logs/2.csv; do {RECORD} -o p/$name; done").returncode == 0
    assert shell("cd p; lpcheck check spec.lp --config none --format json > old.json").returncode == 0
    write(project / "lpcheck.toml", "not TOML")
    assert shell(f"cd p; {RECORD} --config none -o x").returncode == 0
