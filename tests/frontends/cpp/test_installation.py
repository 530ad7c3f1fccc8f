"""Uses the .deb's contents, outside the checkout, as a user of the command and of the CMake package would."""

import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from support import LPCHECK, POLICIES, output_of, result, trace
from support.wanderer import NEURONS, STATES, calibrate, shifted, walk


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("a .deb needs Debian's tools")
    folder = tmp_path_factory.mktemp("deb")
    output_of("cpack", "--config", Path(LPCHECK).parents[1] / "CPackConfig.cmake", "-B", folder)
    (package,) = folder.glob("lpcheck_*.deb")
    assert "libz3" in output_of("dpkg-deb", "--field", package, "Depends")
    output_of("dpkg-deb", "--extract", package, folder / "root")
    return folder / "root/usr"


def test_the_installed_command_runs_the_installed_example(prefix, tmp_path):
    policy = prefix / "share/doc/lpcheck/examples/pendulum/fc.policy"
    assert "PASS" in output_of(prefix / "bin/lpcheck", "run", policy, "-o", "results", "--episodes", 10, cwd=tmp_path)


def test_a_separate_project_embeds_the_interpreter(prefix, tmp_path):
    source = prefix / "share/doc/lpcheck/examples/control_loop"
    output_of("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    output_of("cmake", "--build", tmp_path)
    responses = pd.read_csv(trace("pendulum", "test")).filter(like="z").to_csv(sep=" ", index=False, header=False)
    said = output_of(tmp_path / "control_loop", POLICIES / "pendulum.lp", input=responses)
    assert said.startswith("10000 ticks, 1328 in conflict, 0 allocations")
    program, steps = calibrate(tmp_path, walk(4000, 0, episode_steps=100)), walk(900, 1, shifted("r", 4, 300, 500))
    ticks = steps[NEURONS + STATES].to_csv(sep=" ", index=False, header=False)
    said = output_of(tmp_path / "control_loop", program, "--with-state", input=ticks)
    alarms = result("monitor", program, "--trace", "-", input=steps.to_csv(index=False), code=1)["alarms"]
    assert said == f"900 ticks, {alarms} alarms, 0 allocations\n"
    failed = subprocess.run([tmp_path / "control_loop", "absent.lp"], capture_output=True, text=True)
    assert failed.returncode == 2 and "absent.lp" in failed.stderr


def test_the_library_exports_only_its_interface(prefix):
    (library,) = prefix.glob("lib*/**/liblpcheck.so")
    names = output_of("nm", "--dynamic", "--defined-only", "--demangle", "--just-symbols", library).splitlines()
    ours = [name for name in names if name.startswith("lpcheck::")]
    assert ours and [name for name in ours if not name.startswith("lpcheck::api::")] == []
