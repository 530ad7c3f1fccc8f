"""Adds the notices of the libraries in a wheel that auditwheel has repaired: `add_notices.py WHEEL`.

They are the copyright files of the Debian packages that the libraries came from. A library without one is an error.
"""

import re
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
    "libhwy-dev",
    "libonnx-dev",
    "libtomlplusplus-dev",
    "nlohmann-json3-dev",
    "pybind11-dev",
]
INDEX = """This wheel holds the libraries below, as these Debian source packages build them. Each file here is one
package's notice, and common-licenses has the texts that they refer to. `apt-get source NAME=VERSION` fetches a
library's source. Those in lpcheck.libs are linked dynamically, and can be replaced.

"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def package_of(library: Path) -> str:
    # auditwheel puts a hash before the suffix.
    name = re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name, count=1)
    return output_of("dpkg-query", "--search", f"*/{name}").split(":")[0]


def write_notices(unpacked: Path) -> None:
    packages = sorted({*COMPILED_IN, *map(package_of, (unpacked / "lpcheck.libs").iterdir())})
    folder = next(unpacked.glob("*.dist-info")) / "licenses/third-party"
    (folder / "common-licenses").mkdir(parents=True)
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


def main(wheel: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        output_of(sys.executable, "-m", "wheel", "unpack", "--dest", scratch, wheel)
        unpacked = next(Path(scratch).iterdir())
        write_notices(unpacked)
        output_of(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, unpacked)
        wheel.write_bytes(next(Path(scratch).glob("*.whl")).read_bytes())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
