"""Seeded faults and harmless changes, built into copies of the bundled tasks' networks."""

from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


@dataclass(frozen=True)
class Controller:
    """A network with what comes before and after it. It reads `mixing @ x + offset + staleness * (last x - x)`."""

    layers: list  # of (weights, biases)
    activation: str
    mean: np.ndarray
    deviation: np.ndarray
    mixing: np.ndarray
    offset: np.ndarray
    noise: np.ndarray
    staleness: np.ndarray
    motors: np.ndarray

    @staticmethod
    def of(path, activation):
        """Takes the actor out of a Stable-Baselines3 export."""
        stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
        names = [name[: -len("weight")] for name in stored if name.endswith("weight") and "value_net" not in name]
        layers = [(stored[name + "weight"], stored[name + "bias"]) for name in names]
        zeros, motors = np.zeros(layers[0][0].shape[1]), np.ones(len(layers[-1][1]))
        mean, deviation = stored.get("obs_mean", zeros), stored.get("obs_std", zeros + 1)
        return Controller(layers, activation, mean, deviation, np.eye(len(zeros)), zeros, zeros, zeros, motors)

    def save(self, path, action_limit):
        nodes, stored = [], []

        def apply(operator, *operands, name=None):
            inputs = []
            for operand in operands:
                if not isinstance(operand, str):
                    stored.append(numpy_helper.from_array(np.array(operand, "f4"), f"constant{len(stored)}"))
                inputs.append(operand if isinstance(operand, str) else stored[-1].name)
            nodes.append(helper.make_node(operator, inputs, [name or f"value{len(nodes)}"]))
            return nodes[-1].output[0]

        def port(name, width):
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])

        width = len(self.offset)
        inputs, outputs = [port("x", width)], [port("action", len(self.motors))]
        value = apply("Add", apply("MatMul", "x", self.mixing.T), self.offset)
        if self.noise.any():  # the sine of a huge multiple of the state is noise that a graph can compute
            phase = apply("MatMul", "x", np.random.default_rng(0).normal(0, 1e6, (width, width)))
            value = apply("Add", value, apply("Mul", apply("Sin", phase), self.noise * 2**0.5))
        if self.staleness.any():
            value = apply("Add", value, apply("Mul", apply("Sub", "last_in", "x"), self.staleness))
            inputs.append(port("last_in", width))
            outputs.append(port(apply("Mul", "x", np.ones(width), name="last_out"), width))
        value = apply("Clip", apply("Div", apply("Sub", value, self.mean), self.deviation), -10, 10)
        for depth, (weights, biases) in enumerate(self.layers[:-1]):
            total = apply("Add", apply("MatMul", value, weights.T), biases)
            value = apply(self.activation, total, name="neurons" if depth == len(self.layers) - 2 else None)
        value = apply("Add", apply("MatMul", value, self.layers[-1][0].T), self.layers[-1][1])
        apply("Mul", apply("Clip", value, -action_limit, action_limit), self.motors, name="action")
        onnx.save(helper.make_model(helper.make_graph(nodes, "controller", inputs, outputs, stored)), path)
        return [path, "--layer", "neurons", "--action", "action"] + (
            ["--memory", "last_in=last_out"] if self.staleness.any() else []
        )


@dataclass(frozen=True)
class Fault:
    kind: str
    controller: Controller = field(repr=False)
    culprit: str = ""


def changed(array, index, value):
    array = np.array(array, float)
    array[index] = value
    return array


def sensor_faults(healthy, sensors, means, spreads, random):
    """`sensors` maps each state to its input, or an angle to None if its cosine and sine are the first two inputs."""

    def size(low, high):
        return np.exp(random.uniform(np.log(low), np.log(high)))

    for state in np.resize(random.permutation(list(sensors)), 17):
        bias = random.choice([-1, 1]) * size(0.1, 3) * spreads[state]
        if sensors[state] is None:
            turn = [[np.cos(bias), -np.sin(bias)], [np.sin(bias), np.cos(bias)]]
            biased = replace(healthy, mixing=changed(healthy.mixing, np.s_[:2, :2], turn))
        else:
            biased = replace(healthy, offset=changed(healthy.offset, sensors[state], bias))
        yield Fault("biased sensor", biased, state)

    direct = [(state, i) for state, i in sensors.items() if i is not None]
    for state, i in [direct[k] for k in random.permutation(len(direct))[:4]]:
        frozen = {"mixing": changed(healthy.mixing, (i, i), 0), "offset": changed(healthy.offset, i, means[state])}
        noise = changed(healthy.noise, i, size(0.05, 2) * spreads[state])
        yield Fault("flipped sensor", replace(healthy, mixing=changed(healthy.mixing, (i, i), -1)), state)
        yield Fault("frozen sensor", replace(healthy, **frozen), state)
        yield Fault("stale sensor", replace(healthy, staleness=changed(healthy.staleness, i, 1)), state)
        yield Fault("noisy sensor", replace(healthy, noise=noise), state)

    inputs = len(healthy.offset)
    for i in random.permutation(inputs)[:3]:
        pair = [i, (i + 1) % inputs]
        mixing = changed(healthy.mixing, pair, healthy.mixing[pair[::-1]])
        yield Fault("swapped sensors", replace(healthy, mixing=mixing))
    for error in (0.05, 0.3, 1):
        deviation = healthy.deviation * random.lognormal(0, error, inputs)
        yield Fault("wrong normaliser", replace(healthy, deviation=deviation))


def network_faults(healthy, has_motors, random):
    def with_weights(change):
        return replace(healthy, layers=[(change(weights), biases) for weights, biases in healthy.layers])

    for error in (0.01, 0.1, 0.3, 1):
        yield Fault("noisy weights", with_weights(lambda w: w + random.normal(0, error * w.std(), w.shape)))
    for share in (0.1, 0.4, 0.7):
        yield Fault("pruned weights", with_weights(lambda w: w * (abs(w) > np.quantile(abs(w), share))))
    for levels in (127, 7, 1):
        quantised = with_weights(lambda w: np.round(w / abs(w).max() * levels) * abs(w).max() / levels)
        yield Fault("quantised weights", quantised)
    *earlier, (weights, biases), last = healthy.layers
    for n in random.permutation(len(biases))[:4]:
        layers = [*earlier, (changed(weights, n, 0), changed(biases, n, 0)), last]
        yield Fault("dead neuron", replace(healthy, layers=layers), f"z{n}")
    for strength in (0.9, 0.5, 0.2) if has_motors else ():
        motors = changed(healthy.motors, random.integers(len(healthy.motors)), strength)
        yield Fault("weak motor", replace(healthy, motors=motors))
