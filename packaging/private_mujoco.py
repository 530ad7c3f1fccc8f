"""Copies MuJoCo out of a conda environment, for a build with the system's compiler: `private_mujoco.py PREFIX FOLDER`.

conda-forge's library needs a newer libstdc++ than Debian has. A process loads only one library of a name, and Python
may have loaded the system's before it comes to lpcheck. So the copy gets conda's under another name, as auditwheel
would do it. MuJoCo's interface is C, so no object of either library reaches the other.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

STANDARD_LIBRARY = "libstdc++.so.6"
RENAMED = "libstdc++-mujoco.so.6"
#: The system's own is new enough.
LEFT_OUT = {"libgcc_s.so.1"}


def patchelf(prefix: Path, *arguments: str | Path) -> list[str]:
    command = [prefix / "bin/patchelf", *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout.split()


def copy_with_dependencies(prefix: Path, name: str, folder: Path) -> list[str]:
    """Gives the names in the environment of the libraries that it copied."""
    copy = folder / (RENAMED if name == STANDARD_LIBRARY else name)
    if copy.exists() or name in LEFT_OUT or not (prefix / "lib" / name).exists():
        return []
    shutil.copyfile(prefix / "lib" / name, copy)
    subprocess.run(["strip", "--strip-unneeded", copy], check=True)
    needed = patchelf(prefix, "--print-needed", copy)
    patchelf(prefix, "--set-soname", copy.name, "--replace-needed", STANDARD_LIBRARY, RENAMED, copy)
    patchelf(prefix, "--set-rpath", "$ORIGIN", copy)
    return [name, *(copied for each in needed for copied in copy_with_dependencies(prefix, each, folder))]


def copy_notices(prefix: Path, libraries: list[str], folder: Path) -> None:
    index = ""
    for record in sorted((prefix / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text(encoding="utf-8"))
        if not any(f"lib/{name}" in package["files"] for name in libraries):
            continue
        index += f"{package['name']} {package['version']}, from conda-forge: {package['license']}\n"
        own = Path(package["extracted_package_dir"], "info/licenses")
        # libstdc++ installs its notice.
        shutil.copytree(own if own.exists() else prefix / "share/licenses/libstdc++", folder / package["name"])
    (folder / "README").write_text(index, encoding="utf-8")


def main(prefix: Path, folder: Path) -> None:
    unfinished = folder.with_name(folder.name + ".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    shutil.copytree(prefix / "include/mujoco", unfinished / "include/mujoco")
    (unfinished / "lib").mkdir()
    (soname,) = patchelf(prefix, "--print-soname", prefix / "lib/libmujoco.so")
    libraries = copy_with_dependencies(prefix, soname, unfinished / "lib")
    (unfinished / "lib/libmujoco.so").symlink_to(soname)
    copy_notices(prefix, libraries, unfinished / "licenses")
    shutil.rmtree(folder, ignore_errors=True)
    unfinished.rename(folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
