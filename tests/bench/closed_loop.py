"""`verify` on closed loops: ARCH-COMP's, whose controllers are not part of the project, and our own."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

#: A plant of examples/arch, its controller, the verdict and the target in seconds.
ARCH = [
    ("acc", "ACC/controller_5_20", "proved", 0.5),
    ("single_pendulum", "Single_Pendulum/controller_single_pendulum", "proved", 0.5),
    ("tora_remain", "Benchmark9-Tora/controllerTora", "proved", 0.5),
    ("tora_reach", "Tora_Heterogeneous/nn_tora_relu_tanh", "proved", 0.5),
    ("tora_reach", "Tora_Heterogeneous/nn_tora_sigmoid", "proved", 0.5),
    ("unicycle", "Benchmark10-Unicycle/controllerB", "proved", 0.5),
    ("attitude", "Attitude-Control/attitude_control_3_64_torch", "proved", 0.5),
    ("nav", "NAV/nn-nav-set", "proved", 0.5),
    ("airplane", "Airplane/controller_airplane", "refuted", 1),
    ("double_pendulum_more_robust", "Double_Pendulum/controller_double_pendulum_more_robust", "refuted", 1),
    ("double_pendulum_less_robust", "Double_Pendulum/controller_double_pendulum_less_robust", "proved", 5),
    ("nav", "NAV/nn-nav-point", "proved", 5),
    ("quad", "QUAD/quad_controller_3_64_torch", "proved", 5),
    ("docking", "Docking/model", "proved", 120),
    ("cartpole", "CartPole/model", "proved", 120),
]

UPRIGHT = "start -0.2 <= theta <= 0.2 and -0.5 <= theta_dot <= 0.5\nrequire r: always -0.4 <= theta <= 0.4"
SWUNG_UP = "require r: always [100, 200] -0.4 <= theta <= 0.4"
LIMITS = "-2.4 <= x <= 2.4 and -0.2094 <= theta <= 0.2094"
POLICIES = {"pendulum": ROOT / "examples/pendulum/policy.onnx", "cartpole": ROOT / "tests/data/policies/cartpole.onnx"}
#: A name, an environment, the requirement, the verdict and the target in seconds.
OWN = [
    ("upright for ever", "pendulum", UPRIGHT, "proved", 2),
    ("swing-up", "pendulum", "start 1 <= theta <= 2 and -1 <= theta_dot <= 1\n" + SWUNG_UP, "proved", 2),
    ("swing-up from anywhere", "pendulum", SWUNG_UP, "refuted", 10),
    ("20 steps", "cartpole", f"require r: always [0, 20] {LIMITS}", "proved", 10),
    ("25 steps", "cartpole", f"require r: always [0, 25] {LIMITS}", "proved", 120),
    ("for ever", "cartpole", f"require r: always {LIMITS}", "refuted", 10),
]


def measure(lpcheck, judge, name, arguments, verdict, target):
    timing = lpcheck("verify", *arguments, "--timeout", 600, repeats=1 if target > 10 else 3)
    found = timing.result["requirements"]
    if {each["verdict"] for each in found} != {verdict}:
        sys.exit(f"{name} is not {verdict}:\n{timing.output}")
    pieces = sum(each["closed_loop"]["pieces"] for each in found)
    judge(f"{name}, {verdict}{f' in {pieces} pieces' if pieces else ''}, seconds", timing.seconds, at_most=target)


def run_arch(data, lpcheck, judge):
    for plant, controller, verdict, target in ARCH:
        arguments = [ROOT / f"examples/arch/{plant}.lp", "--policy", data / f"arch/{controller}.onnx"]
        measure(lpcheck, judge, f"{plant} with {Path(controller).name}", arguments, verdict, target)


def run_own(work, lpcheck, judge):
    spec = work / "loop.lp"
    for name, task, text, verdict, target in OWN:
        spec.write_text(text + "\n")
        measure(lpcheck, judge, f"{task}, {name}", [spec, "--env", task, "--policy", POLICIES[task]], verdict, target)
    for name in ("fc", "gru", "lstm", "odernn", "cfc", "ncp"):
        spec.write_text((UPRIGHT.replace("0.2", "0.1").replace("0.5", "0.2") if name == "ncp" else UPRIGHT) + "\n")
        arguments = [spec, "--env", "pendulum", "--policy", ROOT / f"examples/pendulum/{name}.policy"]
        measure(lpcheck, judge, f"pendulum, {name} upright for ever", arguments, "proved", 120)
