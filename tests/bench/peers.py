"""What a user could run in place of each command of commands.py, in its folder. Prints the seconds of each as JSON.

Each does the core of the job with the quickest common library, and none does more than the command. Imports are not
counted.
"""

import argparse
import json
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import onnxruntime
import pyarrow
import pyarrow.csv
import reference
import scipy.linalg
import scipy.optimize
from onnx import numpy_helper
from sklearn.tree import DecisionTreeRegressor

#: Linear programs and Z3 take minutes on all the steps, so they get these, and their time is scaled.
SAMPLED_STEPS = 200
#: As many broken and harmless copies as the gate tries.
COPIES = 9
TREES = argparse.Namespace(max_depth=3, min_leaf=0.1, ccp_alpha=0.003)


def columns(table, prefix, dtype="f8"):
    names = [name for name in table.column_names if name[0] == prefix and name[1].isdigit()]
    return np.stack([table[name].to_numpy() for name in names], dtype=dtype).T


def read(path, *prefixes):
    table = pyarrow.csv.read_csv(path)
    return [columns(table, prefix) for prefix in prefixes]


def evaluate(path, states):
    """The actions, and the responses."""
    model = onnx.load(path)
    for port in [*model.graph.input, *model.graph.output]:
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info("h"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    session, inputs = onnxruntime.InferenceSession(model.SerializeToString(), options), states.astype("f4", "C")
    parts = [session.run(None, {"x": inputs[first:][:1024]}) for first in range(0, len(inputs), 1024)]
    return [np.concatenate(outputs) for outputs in zip(*parts)]


def seconds(work):
    times = []
    while len(times) < 3 and sum(times) < 2:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def record():
    table = pyarrow.csv.read_csv("log.csv")
    for prefix, values in zip("az", evaluate("policy.onnx", columns(table, "s"))):
        for i, column in enumerate(values.T):
            table = table.append_column(f"{prefix}{i}", pyarrow.array(column))
    pyarrow.csv.write_csv(table, "peer.csv")


def inspect():
    return [(np.min(column), np.max(column)) for column in map(np.asarray, pyarrow.csv.read_csv("trace.csv").columns)]


def query():
    (states,) = read("trace.csv", "s")
    matching = states[(states[:, 0] > 0) & (states[:, 1] < states[:, 2])]
    return matching.min(0), matching.max(0)


def verify():
    options = pyarrow.csv.ConvertOptions(include_columns=["a0"])
    return (abs(pyarrow.csv.read_csv("trace.csv", convert_options=options)["a0"].to_numpy()) <= 20).all()


def diff():
    (states,) = read("log.csv", "s")
    gaps = abs(evaluate("policy.onnx", states)[0] - evaluate("changed.onnx", states)[0])
    return np.quantile(gaps, [0.5, 0.99, 1], axis=0)


def ablate():
    """Only the last layer is computed again."""
    responses = evaluate("policy.onnx", read("log.csv", "s")[0])[1]
    weights = numpy_helper.to_array(onnx.load("policy.onnx").graph.initializer[-2])
    return [abs(np.outer(responses[:, n], weights[:, n])).mean(0) for n in range(responses.shape[1])]


def distill():
    (states,) = read("log.csv", "s")
    actions = evaluate("policy.onnx", states)[0]
    leaves = DecisionTreeRegressor(max_leaf_nodes=16).fit(states, actions).apply(states)
    inputs = np.c_[states, np.ones(len(states))]
    return [np.linalg.lstsq(inputs[leaves == leaf], actions[leaves == leaf]) for leaf in np.unique(leaves)]


def monitor(mean, factor):
    steps = np.hstack(read("trace.csv", "s", "z")) - mean
    total = 0.0
    for score in np.log((scipy.linalg.solve_triangular(factor, steps.T, lower=True) ** 2).sum(0)).tolist():
        total = max(0.0, total + score - 1)


def trees():
    states, responses = read("trace.csv", "s", "z")
    inputs = states.astype("f4", "C")
    with ThreadPoolExecutor(2) as pool:
        return inputs, responses, list(pool.map(lambda z: reference.Interpreter(inputs, z, TREES), responses.T))


def inferred(interpreters, responses):
    return np.stack([each.inferred_rule(z) for each, z in zip(interpreters, responses.T)], 1)


def explain(interpreters):
    rules = inferred(interpreters, read("trace.csv", "z")[0])
    pyarrow.csv.write_csv(pyarrow.table({f"z{i}": column for i, column in enumerate(rules.T)}), "peer.csv")


def metrics(interpreters):
    states, responses = read("trace.csv", "s", "z")
    inputs = states.astype("f4", "C")
    reference.disentanglement(np.stack([each.true_rule(inputs) for each in interpreters], 1), responses)
    reference.path_accuracy(interpreters, inferred(interpreters, responses), inputs)


def depths(states, responses):
    """For each step, the least margin at which its rules over shared axes have a common state."""
    slopes = np.linalg.lstsq(states - states.mean(0), responses)[0]
    loadings = np.linalg.svd(slopes, full_matrices=False)[2][:16].T
    margin = -np.ones((len(loadings), 1))
    cost, rows = [0] * loadings.shape[1] + [1], np.block([[loadings, margin], [-loadings, margin]])
    return [scipy.optimize.linprog(cost, rows, np.r_[z, -z], bounds=(None, None)).fun for z in responses]


def main():
    found = {work.__name__: seconds(work) for work in (record, inspect, query, diff, ablate, distill)}
    found["verify, a log"] = seconds(verify)
    start = time.perf_counter()
    states, responses, interpreters = trees()
    found["extract, trees"] = time.perf_counter() - start
    found["explain"] = seconds(lambda: explain(interpreters))
    found["metrics"] = seconds(lambda: metrics(interpreters))
    both = np.c_[states, responses]
    factor = np.linalg.cholesky(np.cov(both.T) + 1e-6 * np.eye(both.shape[1]))
    found["monitor"] = seconds(lambda: monitor(both.mean(0), factor))

    reading, scale = seconds(lambda: read("trace.csv", "s", "z")), len(states) / SAMPLED_STEPS
    rules, names = inferred(interpreters, responses[:SAMPLED_STEPS]), [f"s{i}" for i in range(states.shape[1])]
    fixed = seconds(lambda: reference.conflicts(interpreters, rules[:1], names))
    by_step = max(0, seconds(lambda: reference.conflicts(interpreters, rules, names)) - fixed)
    distinct = len(np.unique(inferred(interpreters, responses), axis=0)) / len(np.unique(rules, axis=0))
    found["check, trees"] = reading + fixed + by_step * distinct
    found["sweep"] = found["extract, trees"] + found["metrics"]
    solving = scale * seconds(lambda: depths(states[:SAMPLED_STEPS], responses[:SAMPLED_STEPS]))
    # Half of the steps calibrate the rules.
    found["extract"], found["check"] = reading + solving / 2, reading + solving
    found["run"] = found["diff"] + solving
    found["init"] = found["accept"] = found["extract"] + COPIES * seconds(lambda: evaluate("policy.onnx", states))
    print(json.dumps(found))


main()
