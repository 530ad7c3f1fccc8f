"""Replays the competition's result files with no code of lpcheck's: VNN-LIB in fractions, and ONNX in NumPy."""

import gzip
import math
import operator
import re
from fractions import Fraction
from functools import reduce

import numpy as np
import onnx
from onnx import helper, numpy_helper

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}
FUNCTIONS = {
    "and": all,
    "or": any,
    "not": lambda operands: not operands[0],
    "+": sum,
    "*": math.prod,
    "-": lambda operands: -operands[0] if len(operands) == 1 else reduce(operator.sub, operands),
    "/": lambda operands: reduce(operator.truediv, operands),
}


def unpacked(path):
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


def expressions(text):
    stack = [[]]
    for word in re.findall(r"[()]|[^\s()]+", re.sub(r";.*", "", text)):
        if word == "(":
            stack.append([])
        else:
            finished = stack.pop() if word == ")" else word
            stack[-1].append(finished)
    return stack[0]


def value_of(expression, values):
    if isinstance(expression, str):
        return values[expression] if expression in values else Fraction(expression)
    operands = [value_of(operand, values) for operand in expression[1:]]
    if expression[0] in COMPARISONS:
        return all(map(COMPARISONS[expression[0]], operands, operands[1:]))
    return FUNCTIONS[expression[0]](operands)


def is_unsafe(text, inputs, outputs):
    values = {f"X_{i}": Fraction(x) for i, x in enumerate(inputs)}
    values |= {f"Y_{j}": Fraction(float(y)) for j, y in enumerate(outputs)}
    return all(value_of(command[1], values) for command in expressions(text) if command[0] == "assert")


def run_onnx(path, inputs, precision):
    """A stack of dense layers, on one row of inputs."""
    graph = onnx.load_from_string(unpacked(path)).graph
    values = {tensor.name: numpy_helper.to_array(tensor).astype(precision) for tensor in graph.initializer}
    (source,) = [port.name for port in graph.input if port.name not in values]
    values[source] = np.array([[float(x) for x in inputs]], precision)
    simple = {"Add": np.add, "Sub": np.subtract, "MatMul": np.matmul, "Tanh": np.tanh, "Identity": np.asarray}
    simple |= {"Relu": lambda x: np.maximum(x, 0), "Flatten": lambda x: x.reshape(1, -1)}
    for node in graph.node:
        operands = [values[name] for name in node.input]
        settings = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        if node.op_type == "Gemm":
            assert settings.get("alpha", 1) == settings.get("beta", 1) == 1 and not settings.get("transA")
            weights = operands[1].T if settings.get("transB") else operands[1]
            values[node.output[0]] = operands[0] @ weights + operands[2]
        else:
            values[node.output[0]] = simple[node.op_type](*operands)
    return values[graph.output[0].name].ravel()


def replays(result_file, text, network, precision):
    """Whether the result's inputs meet the unsafe condition, and the outputs that it states are the network's."""
    verdict, assignment = expressions(result_file)
    inputs, stated = ([value for name, value in assignment if name[0] == letter] for letter in "XY")
    outputs = run_onnx(network, inputs, precision)
    agree = len(stated) == len(outputs) and np.allclose(np.array(stated, float), outputs, rtol=1e-3, atol=1e-4)
    return verdict == "sat" and agree and is_unsafe(text, inputs, outputs)


def declarations(inputs, outputs):
    names = [f"X_{i}" for i in range(inputs)] + [f"Y_{j}" for j in range(outputs)]
    return "".join(f"(declare-const {name} Real)\n" for name in names)


def within(box):
    return "(and {})".format(" ".join(f"(>= X_{i} {low}) (<= X_{i} {high})" for i, (low, high) in enumerate(box)))
