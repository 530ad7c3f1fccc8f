"""Small ONNX networks, and their exact encoding in z3py: the oracle and the baseline for certify."""

import re
from fractions import Fraction

import numpy as np
import onnx
import z3
from onnx import TensorProto, helper, numpy_helper
from support import ROOT, run


def save_network(path, layers):
    """Each layer is (weights with a row for each output, biases, activation or None). The last hidden one is "h"."""
    nodes, stored, current = [], [], "x"
    for i, (weights, biases, activation) in enumerate(layers):
        stored += [numpy_helper.from_array(np.array(v, "f4"), f"{k}{i}") for k, v in (("w", weights), ("b", biases))]
        result = "y" if i == len(layers) - 1 else "h" if i == len(layers) - 2 else f"h{i}"
        nodes.append(helper.make_node("Gemm", [current, f"w{i}", f"b{i}"], [f"sum{i}"], transB=1))
        if activation == "Silu":
            nodes.append(helper.make_node("Sigmoid", [f"sum{i}"], [f"gate{i}"]))
            nodes.append(helper.make_node("Mul", [f"sum{i}", f"gate{i}"], [result]))
        else:
            nodes.append(helper.make_node(activation or "Identity", [f"sum{i}"], [result]))
        current = result
    widths = {"x": len(layers[0][0][0]), "y": len(layers[-1][0])}
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])] for name, width in widths.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "network", *ports, stored)), path)
    return path


def model(path, lines, inputs, outputs, **weights):
    """Each line is `y = Operator(a, b)`, or that and the node's attributes."""
    nodes = []
    for line in lines:
        text, attributes = line if isinstance(line, tuple) else (line, {})
        results, operator, operands = re.fullmatch(r"(.*) = (\w+)\((.*)\)", text).groups()
        nodes.append(helper.make_node(operator, operands.split(", "), results.split(", "), **attributes))
    ports = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in p.items()] for p in (inputs, outputs)]
    arrays = {name: np.asarray(value) for name, value in weights.items()}
    stored = [numpy_helper.from_array(v.astype("f4") if v.dtype.kind == "f" else v, n) for n, v in arrays.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", *ports, stored)), path)
    return path


def random_relu_layers(random, widths):
    shapes = zip(widths[1:], widths)
    layers = [(random.normal(0, 1.2, (m, n)) / n**0.5, random.normal(0.1, 0.3, m), "Relu") for m, n in shapes]
    layers = [(weights.astype("f4"), biases.astype("f4"), activation) for weights, biases, activation in layers]
    return [*layers[:-1], (*layers[-1][:2], None)]


def forward(layers, states):
    """The values of every layer, for a row of states each."""
    values = [np.asarray(states, "f8")]
    for weights, biases, activation in layers:
        total = values[-1] @ np.asarray(weights, "f8").T + biases
        elu = np.maximum(total, 0) + np.expm1(np.minimum(total, 0))
        values.append({"Relu": np.maximum(total, 0), "Elu": elu, "Tanh": np.tanh(total), None: total}[activation])
    return values[1:]


def exact(number):
    return z3.RealVal(Fraction(number if isinstance(number, str) else float(number)))


def encode_relu(layers):
    """A solver that holds the network over [-1, 1] for each state, the states, the responses and the actions."""
    solver = z3.SolverFor("QF_LRA")
    values = [z3.Reals([f"s{i}" for i in range(len(layers[0][0][0]))])]
    solver.add([z3.And(state >= -1, state <= 1) for state in values[0]])
    for depth, (weights, biases, activation) in enumerate(layers):
        sums = [z3.Sum([exact(w) * v for w, v in zip(row, values[-1])]) + exact(b) for row, b in zip(weights, biases)]
        values.append(z3.Reals([f"v{depth}_{i}" for i in range(len(sums))]))
        solver.add([v == (z3.If(total > 0, total, 0) if activation else total) for v, total in zip(values[-1], sums)])
    return solver, values[0], values[-2], values[-1]


def threshold_program(layers, random):
    """Neurons that each claim the sign of s0 from a threshold on the response, which is given too."""
    responses = forward(layers, random.uniform(-1, 1, (200, len(layers[0][0][0]))))[-2]
    cuts = [f"{np.quantile(column, random.uniform(0.5, 1)) * 1.02 + 0.001:.4f}" for column in responses.T]
    text = "".join(f"state s{i} in [-1, 1]\n" for i in range(len(layers[0][0][0])))
    for n, cut in enumerate(cuts):
        text += f"neuron z{n} {{\n0: s0 <= 0\n1: s0 > 0\nwhen (-inf, {cut}] -> 0\nwhen ({cut}, inf) -> 1\n}}\n"
    return text, cuts


def exact_pair_verdicts(layers, cuts, pairs):
    """For certify's pairs of a threshold program."""
    solver, _, responses, _ = encode_relu(layers)

    def infers(rule):
        n = int(rule["neuron"][1:])
        return (responses[n] > exact(cuts[n])) == (rule["label"] == "1")

    return [str(solver.check([infers(rule) for rule in pair["rules"]])) for pair in pairs]


def pendulum_responses(theta, theta_dot):
    model = onnx.load(ROOT / "examples/pendulum/policy.onnx")
    stored = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
    prefix = next(name for name in stored if name.endswith("policy_net.0.weight"))[: -len("0.weight")]
    layers = [(stored[f"{prefix}{i}.weight"], stored[f"{prefix}{i}.bias"], "Tanh") for i in (0, 2)]
    return forward(layers, np.stack([np.cos(theta), np.sin(theta), theta_dot], -1))[-1]


def save_recurrent(path, random):
    """A network of 2 inputs, 4 recurrent neurons and 2 actions. The input also goes straight to the actions."""
    shapes = {"into": (2, 4), "again": (4, 4), "out": (4, 2), "past": (2, 2)}
    weights = {name: random.normal(0, 0.7, shape).astype("f4") for name, shape in shapes.items()}
    steps = [
        ("MatMul", ["x", "into"], "seen"),
        ("MatMul", ["h_in", "again"], "kept"),
        ("Add", ["seen", "kept"], "sum"),
        ("Tanh", ["sum"], "h_out"),
        ("MatMul", ["h_out", "out"], "read"),
        ("MatMul", ["x", "past"], "direct"),
        ("Add", ["read", "direct"], "action"),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width]) for name, width in ports.items()]
        for ports in ({"x": 2, "h_in": 4}, {"action": 2, "h_out": 4})
    )
    nodes = [helper.make_node(operator, operands, [name]) for operator, operands, name in steps]
    stored = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "network", inputs, outputs, stored)), path)
    return weights


def step_recurrent(weights, states, memory, silenced=()):
    """The next memory, which is the responses, and the actions."""
    memory = np.tanh(states @ weights["into"] + memory @ weights["again"])
    memory[..., list(silenced)] = 0
    return memory, memory @ weights["out"] + states @ weights["past"]


def record_wide_layer(folder, neurons, states=6, episodes=63, steps=20):
    """A random network of 3 actions at p.onnx, and its trace on independent states at t.csv. Gives its layers."""
    random = np.random.default_rng(0)
    hidden, last = random_relu_layers(random, [states, neurons, 3])
    layers = [(*hidden[:2], "Tanh"), last]
    rows = np.c_[np.arange(episodes * steps) // steps, random.normal(size=(episodes * steps, states))]
    header = ",".join(["episode", *(f"s{i}" for i in range(states))])
    np.savetxt(folder / "states.csv", rows, "%.4g", ",", header=header, comments="")
    policy = save_network(folder / "p.onnx", layers)
    run("record", policy, "--trace", folder / "states.csv", "--state", "s*", "-o", folder / "t.csv")
    return layers
