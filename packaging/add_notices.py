"""Adds the notices of the libraries in a wheel that auditwheel has repaired: `add_notices.py WHEEL MUJOCO_ROOT`.

They are the copyright files of the Debian packages that the libraries came from, and the licences that
private_mujoco.py has gathered. A library without one is an error.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# These are compiled in, so auditwheel does not see them. pybind11's notice is the same in every release.
COMPILED_IN = [
    "libboost-dev",
    "libcli11-dev",
    "libeigen3-dev",
    "libfmt-dev",
    "libonnx-dev",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
    "pybind11-dev",
]
INDEX = """This wheel holds the libraries below, as these Debian source packages build them. Each file here is one
package's notice, and common-licenses has the texts that they refer to. `apt-get source NAME=VERSION` fetches a
library's source. Those in lpcheck.libs are linked dynamically, and can be replaced. MuJoCo and what it needs come
from conda-forge, and the folder mujoco has their licences.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def original_name(library: Path) -> str:
    """auditwheel puts a hash before the suffix."""
    return re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name, count=1)


def package_of(name: str) -> str:
    return output_of("dpkg-query", "--search", f"*/{name}").split(":")[0]


def write_notices(unpacked: Path, mujoco: Path) -> None:
    names = map(original_name, (unpacked / "lpcheck.libs").iterdir())
    packages = sorted({*COMPILED_IN, *(package_of(name) for name in names if not (mujoco / "lib" / name).exists())})
    folder = next(unpacked.glob("*.dist-info")) / "licenses/third-party"
    (folder / "common-licenses").mkdir(parents=True)
    shutil.copytree(mujoco / "licenses", folder / "mujoco")
    index = INDEX
    for package in packages:
        notice = Path("/usr/share/doc", package, "copyright").read_bytes()
        (folder / package).write_bytes(notice)
        for name in re.findall(rb"/usr/share/common-licenses/([\w.-]*\w)", notice):
            text = Path("/usr/share/common-licenses", name.decode())
            if text.exists():
                (folder / "common-licenses" / text.name).write_bytes(text.read_bytes())
        index += output_of("dpkg-query", "--show", "-f", "${Package}: ${source:Package}=${source:Version}\n", package)
    (folder / "README").write_text(index, encoding="utf-8")


def main(wheel: Path, mujoco: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        unpacked = next(Path(scratch).iterdir())
        write_notices(unpacked, mujoco)
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, unpacked)
        wheel.write_bytes(next(Path(scratch).glob("*.whl")).read_bytes())


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
