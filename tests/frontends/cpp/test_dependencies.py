"""What a build says on a system that lacks libraries."""

import os
import subprocess

from support import ROOT


def test_all_that_is_missing_is_named_at_once(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["fmt", "ONNX"]]
    environment = {**os.environ, "PKG_CONFIG_LIBDIR": str(tmp_path), "PKG_CONFIG_PATH": ""}
    command = ["cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", *hidden]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode != 0
    debian = "libz3-dev libgmp-dev libisal-dev libzip-dev libutf8proc-dev libhwy-dev libfmt-dev libonnx-dev"
    assert f"install {debian}\n" in done.stderr
    assert "libz3 gmp isa-l libzip libutf8proc libhwy fmt libonnx\n" in done.stderr
