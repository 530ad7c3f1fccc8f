import re
from pathlib import Path

from support import LPCHECK, POLICIES, ROOT, output_of, write


def test_the_manuals_cpp_runs(tmp_path):
    (block,) = re.findall(r"```cpp\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    source = write(tmp_path / "a.cpp", f"#include <iostream>\n#include <lpcheck/lpcheck.hpp>\nint main() {{\n{block}}}")
    build = Path(LPCHECK).parents[1]
    library = [f"-L{build}", "-llpcheck", f"-Wl,-rpath,{build}"]
    output_of("c++", "-std=c++20", "-I", ROOT / "frontends/cpp/include", source, *library, "-o", tmp_path / "a")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "pendulum.lp").symlink_to(POLICIES / "pendulum.lp")
    assert output_of(tmp_path / "a", cwd=tmp_path).endswith("0.1328") and (tmp_path / "paper.lp").exists()
