"""Reads a layer of a TorchScript module, which runs no forward hooks.

A method's graph is copied, the calls that lead to the layer are inlined, and what the layer gives becomes a second
result. The module's own code and weights are left as they are.
"""

import inspect
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from ._core import Error

#: The names of the submodules on the way down to one.
Route = tuple[str, ...]
_SEQUENCE_OPERATORS = ("aten::lstm", "aten::gru", "aten::rnn_tanh", "aten::rnn_relu")


def is_scripted(module: Any) -> bool:
    import torch

    return isinstance(module, torch.jit.ScriptModule)


def kind_of(module: Any) -> str:
    """The name of its class, or of the class that it was compiled from."""
    return str(module.original_name if is_scripted(module) else type(module).__name__)


def signature_of(method: Any) -> inspect.Signature:
    """Of a Python method or a compiled one, whose annotations are then the names of TorchScript's types."""
    if not hasattr(method, "schema"):
        return inspect.signature(method)
    return inspect.Signature(
        [
            inspect.Parameter(
                argument.name,
                inspect.Parameter.KEYWORD_ONLY if argument.kwarg_only else inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=argument.default_value if argument.has_default_value() else inspect.Parameter.empty,
                annotation=str(argument.type),
            )
            for argument in method.schema.arguments[1:]
        ]
    )


def _route_to(value: Any, graph: Any) -> Route | None:
    """From the graph's own module to the one that a value stands for."""
    if value.node().kind() == "prim::GetAttr":
        owner = _route_to(value.node().input(), graph)
        return None if owner is None else (*owner, value.node().s("name"))
    return () if value.unique() == next(graph.inputs()).unique() else None


def _calls(graph: Any) -> list[tuple[Any, Route]]:
    calls = [(node, _route_to(node.inputsAt(0), graph)) for node in graph.findAllNodes("prim::CallMethod")]
    return [(node, route) for node, route in calls if route is not None]


def _submodule(module: Any, route: Route) -> Any:
    for name in route:
        module = getattr(module, name)
    return module


@contextmanager
def _inlined(graph: Any, call: Any, callee: Any) -> Iterator[Any]:
    """Replaces a call with its body, and gives its result. Nodes that are inserted meanwhile follow the body."""
    with graph.insert_point_guard(call):
        (result,) = graph.insertGraph(callee._c._get_method(call.s("name")).graph, list(call.inputs()))
        yield result
    call.output().replaceAllUsesWith(result)
    call.destroy()


def _response(graph: Any, result: Any, layer: Any) -> Any:
    """Tracing keeps only the results that are used, in the order of their use, so the first may not be the output."""
    parts = list(result.node().inputs()) if result.node().kind() == "prim::TupleConstruct" else [result]
    for part in parts:
        if part.node().kind() in _SEQUENCE_OPERATORS:
            return part.node().outputsAt(0)
        # An LSTM's hidden state is a product, and its cell state a sum.
        if kind_of(layer) == "LSTMCell" and part.node().kind() == "aten::mul":
            return part
    first = parts[0]
    if first.type().kind() == "TupleType":
        index = graph.insertNode(graph.create("prim::TupleIndex", [first, graph.insertConstant(0)]))
        first = index.output().setType(first.type().elements()[0])
    if first.type().kind() != "TensorType":
        raise Error(f"in TorchScript this {kind_of(layer)} gives no tensor; name the layer before it")
    return first


def _with_responses(module: Any, method: str, route: Route) -> Any:
    """A function of the module and the method's arguments, which gives its result and each output of the layer."""
    import torch

    graph = module._c._get_method(method).graph.copy()
    while leading := [(call, at) for call, at in _calls(graph) if at == route[: len(at)] != route]:
        for call, at in leading:
            with _inlined(graph, call, _submodule(module, at)):
                pass
    layer = _submodule(module, route)
    responses = graph.prependNode(graph.create("prim::ListConstruct", [])).output().setType(torch.ListType.ofTensors())
    for call, at in _calls(graph):
        if at == route and call.s("name").startswith("forward"):
            with _inlined(graph, call, layer) as result:
                # A copy, since an activation that works in place may overwrite it.
                kept = graph.insert("aten::clone", [_response(graph, result, layer)])
                graph.insert("aten::append", [responses, kept])
    graph.registerOutput(responses)
    graph.makeMultiOutputIntoTuple()
    return torch._C._create_function_from_graph(method, graph)


def _reporting(module: Any, name: str, route: Route, hear: Callable[[Any], None]) -> Callable[..., Any]:
    """The method, which also tells `hear` what the layer gives."""
    method = getattr(module, name)
    signature = signature_of(method)
    function = cache(partial(_with_responses, module, name, route))

    def call(*arguments: Any, **keywords: Any) -> Any:
        if route:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            result, responses = function()(module._c, *bound.arguments.values())
        else:
            result = method(*arguments, **keywords)
            responses = [result] if name.startswith("forward") else []
        for response in responses:
            hear(response)
        return result

    return call


@contextmanager
def listening(root: Any, route: Route, hear: Callable[[Any], None]) -> Iterator[None]:
    """Python may enter compiled code at any module on the route, so each has its methods stood in for."""
    import torch

    with ExitStack() as stack:
        stack.enter_context(torch.jit.optimized_execution(False))
        for depth in range(len(route) + 1):
            module = _submodule(root, route[:depth])
            for name in module._c._method_names() if is_scripted(module) else ():
                vars(module)[name] = _reporting(module, name, route[depth:], hear)
                stack.callback(vars(module).pop, name)
        yield
