"""Fitted scikit-learn trees as a program. Only their attributes are read, so scikit-learn is not imported."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from ._core import Error
from ._program import Program, parse
from ._text import quoted

#: The feature, whether the path goes left, and the threshold.
_Test = tuple[int, bool, float]
Labels = Literal["leaf", "rule"]


def _leaves(model: Any) -> Iterator[tuple[int, list[_Test]]]:
    """From left to right, each with the tests on the way to it."""
    if not hasattr(model, "tree_"):
        raise Error(f"expected a fitted decision tree, found {type(model).__name__}")
    tree = model.tree_
    waiting: list[tuple[int, list[_Test]]] = [(0, [])]
    while waiting:
        node, path = waiting.pop()
        if tree.children_left[node] < 0:
            yield node, path
            continue
        feature, threshold = int(tree.feature[node]), float(tree.threshold[node])
        if not math.isfinite(threshold):
            raise Error("a tree splits on whether a value is missing, which no rule can say")
        waiting.append((int(tree.children_right[node]), [*path, (feature, False, threshold)]))
        waiting.append((int(tree.children_left[node]), [*path, (feature, True, threshold)]))


def _rule_of_class(name: str, classes: Sequence[Any], leaves: list[int], labels: Labels | None) -> dict[Any, int]:
    readings = {"leaf": {leaf: rule for rule, leaf in enumerate(leaves)}, "rule": {r: r for r in range(len(leaves))}}
    fitting = [
        {label: reading[label] for label in classes}
        for kind, reading in readings.items()
        if labels in (None, kind) and set(classes) <= set(reading)
    ]
    if not fitting:
        raise Error(
            f"the interpreter of {name} must predict its tree's leaves, from apply(), or their positions from 0"
        )
    if fitting[0] != fitting[-1]:
        raise Error(f"the interpreter of {name} may predict leaves or their positions; give labels='leaf' or 'rule'")
    return fitting[0]


def _when_lines(name: str, interpreter: Any, leaves: list[int], labels: Labels | None) -> Iterator[str]:
    if getattr(interpreter, "n_features_in_", 1) != 1 or not hasattr(interpreter, "classes_"):
        raise Error(f"the interpreter of {name} must be a classification tree fitted on the response alone")
    rule_of = _rule_of_class(name, list(interpreter.classes_), leaves, labels)
    intervals: list[tuple[float, float, int]] = []
    for leaf, path in _leaves(interpreter):
        low = max((threshold for _, left, threshold in path if not left), default=-math.inf)
        high = min((threshold for _, left, threshold in path if left), default=math.inf)
        rule = rule_of[interpreter.classes_[interpreter.tree_.value[leaf][0].argmax()]]
        if intervals and intervals[-1][2] == rule:
            low = intervals.pop()[0]
        intervals.append((low, high, rule))
    return (f"when ({low!r}, {high!r}{')' if high == math.inf else ']'} -> {rule}" for low, high, rule in intervals)


def _state_names(trees: Mapping[str, Any], state: Sequence[str] | None) -> list[str]:
    known = {tuple(tree.feature_names_in_) for tree in trees.values() if hasattr(tree, "feature_names_in_")}
    widths = {getattr(tree, "n_features_in_", 0) for tree in trees.values()}
    names = list(state) if state is not None else list(min(known)) if known else [f"s{i}" for i in range(max(widths))]
    if not widths <= {0, len(names)} or not known <= {tuple(names)}:
        raise Error(f"the trees were not all fitted on the columns {', '.join(names)}, in that order")
    return names


def from_sklearn(
    trees: Mapping[str, Any] | Sequence[Any],
    state: Sequence[str] | str | None = None,
    *,
    interpreters: Mapping[str, Any] | Sequence[Any] | None = None,
    labels: Labels | None = None,
) -> Program:
    """Makes a neuron of each fitted decision tree, and a rule of each leaf, with its thresholds unrounded.

    A list names the neurons z0, z1, ... `interpreters` are classification trees from a neuron's response to its true
    rule, and give the `when` lines. Their classes are leaves as `apply` numbers them, or positions from 0.
    """

    def by_name(models: Any) -> dict[str, Any]:
        if isinstance(models, Mapping):
            return dict(models)
        return {f"z{n}": model for n, model in enumerate([models] if hasattr(models, "fit") else models)}

    named, inverse = by_name(trees), by_name(interpreters if interpreters is not None else {})
    if not named or not set(inverse) <= set(named):
        raise Error("give at least one tree, and an interpreter only for a neuron that has one")
    names = _state_names(named, [name.strip() for name in state.split(",")] if isinstance(state, str) else state)
    lines = [f"state {quoted(name)}" for name in names]
    for name, tree in named.items():
        leaves = dict(_leaves(tree))
        lines.append(f"neuron {quoted(name)} {{")
        for rule, path in enumerate(leaves.values()):
            tests = (f"({quoted(names[f])} {'<=' if left else '>'} {threshold!r})" for f, left, threshold in path)
            lines.append(f"{rule}: {' ^ '.join(tests) or 'true'}")
        if name in inverse:
            lines += _when_lines(name, inverse[name], list(leaves), labels)
        lines.append("}")
    return parse(str(parse("\n".join(lines), "the trees")))
