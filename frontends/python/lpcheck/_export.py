"""A PyTorch module or a Stable-Baselines3 model as ONNX that acts as it does, and whose weights keep their names."""

import io
import os
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _baselines, _normalisation
from ._core import Error
from ._environment import Unwrapped
from ._forward import Forward, same
from ._layers import evaluating
from ._spaces import is_discrete, samples_of
from ._torchscript import is_scripted
from ._trace import is_path

#: In a model's metadata, it says that the model holds its normaliser, and so takes the robot's own units.
NORMALISES = "lpcheck.holds_normaliser"


def is_archive(source: Any) -> bool:
    """PyTorch saves ZIP archives, which no ONNX or `.policy` file is."""
    if is_path(source) and os.path.isfile(source):
        with open(source, "rb") as file:
            source = file.read(4)
    return isinstance(source, bytes) and source.startswith(b"PK\x03\x04")


def is_torchscript(source: Any) -> bool:
    """Unlike NumPy's archives, which may stand in the same place."""
    if not is_path(source) or not is_archive(source) or not zipfile.is_zipfile(source):
        return False
    with zipfile.ZipFile(source) as archive:
        return any(name.endswith((".pkl", ".pth")) for name in archive.namelist())


def load_torchscript(source: Any) -> Any:
    import torch

    try:
        return torch.jit.load(io.BytesIO(source) if isinstance(source, bytes) else source, map_location="cpu")
    except RuntimeError as error:
        name = "the policy" if isinstance(source, bytes) else os.fspath(source)
        raise Error(f"{name}: this archive is not TorchScript; load it yourself, as with PPO.load, first") from error


def is_model(policy: Any) -> bool:
    """Whether it is PyTorch's or Stable-Baselines3's, judged without importing them."""
    return hasattr(policy, "named_modules") or _baselines.is_model(policy)


def _leaves(value: Any, name: str) -> dict[str, Any]:
    """The tensors within dictionaries and tuples, by name."""
    if isinstance(value, Mapping):
        parts = {f"{name}_{key}" if name else str(key): part for key, part in value.items()}
    elif isinstance(value, (tuple, list)):
        parts = {f"{name}{index}": part for index, part in enumerate(value)}
    else:
        return {name: value} if hasattr(value, "detach") else {}
    return {each: leaf for key, part in parts.items() for each, leaf in _leaves(part, key).items()}


def _filled(like: Any, leaves: Iterator[Any]) -> Any:
    if isinstance(like, Mapping):
        return {key: _filled(part, leaves) for key, part in like.items()}
    if isinstance(like, (tuple, list)):
        parts = [_filled(part, leaves) for part in like]
        return parts if isinstance(like, list) else getattr(type(like), "_make", tuple)(parts)
    return next(leaves) if hasattr(like, "detach") else like


def _width_of_first_layer(module: Any) -> int:
    first = next((weight for weight in module.parameters() if weight.dim() > 1), None)
    if first is None or first.dim() > 2:
        raise Error("the shape of the module's input is not known; give env=, or Network.from_torch(module, shape)")
    return int(first.shape[1])


def plain_space(shape: int | tuple[int, ...]) -> Any:
    """Stands for an unbounded Box, where Gymnasium may not be installed."""
    shape = tuple(np.ravel(shape).tolist())
    random = np.random.default_rng(0)
    return SimpleNamespace(low=None, shape=shape, seed=lambda seed: None, sample=lambda: random.normal(size=shape))


class _ModuleActor:
    """Calls a module as `record` does, on tensors."""

    def __init__(self, module: Any, space: Any, chooses: bool, has_action: bool) -> None:
        import torch

        self._forward, self._chooses = Forward(module, space, None, lambda: None), chooses and not has_action
        first, second = samples_of(space, 2)
        try:
            _, memory = self._forward(first, None)
        except RuntimeError as error:
            raise Error(
                f"the module takes no observation of the shape {space.shape}; give env=, or "
                f"Network.from_torch(module, shape) ({str(error).strip().splitlines()[-1]})"
            ) from error
        if "assumed_memory" in self._forward.assumed:
            raise Error("it is not clear whether the module's second result is a memory; name that argument `memory`")
        self._gives_all = has_action or "assumed_action" in self._forward.assumed
        self.observation = self._forward.encode(first)
        self.memory = _filled(memory, map(torch.zeros_like, _leaves(memory, "memory").values()))

        def output(observation: Any, start: Any) -> Any:
            with torch.random.fork_rng():
                return self._forward(observation, start)[0].clone()

        # An export would hold such a memory still, or start it wrongly, and a proof would be about another policy.
        before, _, after = (output(observation, None) for observation in (first, second, first))
        if not same(before, after):
            raise Error("the module keeps a memory of its own; have forward take it, and return (action, memory)")
        if memory is not None and not same(before, output(first, self.memory)):
            raise Error("the module's memory does not start at zero, as that of an ONNX model does")

    def __call__(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        output = self._forward.run(observation, memory)
        if self.memory is not None:
            output, memory = output
        elif isinstance(output, tuple) and not self._gives_all:
            output = output[0]
        return output.argmax(dim=-1) if self._chooses and not isinstance(output, tuple) else output, memory


def _traceable(module: Any, function: Any) -> Any:
    """A module that runs the function, and in which weights and layers have the names that they have in `module`."""
    import torch

    wrapper = torch.nn.Module()
    if is_scripted(module):
        wrapper.policy = module
    else:
        vars(wrapper).update({key: vars(module)[key] for key in ("_modules", "_parameters", "_buffers")})
    wrapper.forward = function
    return wrapper.eval()


def export(model: Any, given: Unwrapped, layer: Any, has_action: bool) -> tuple[bytes, Any, dict[str, str] | None]:
    """The model, the name of its layer's tensor, and the output that feeds each of its memory's inputs.

    A VecNormalize becomes part of the network, so that requirements are in the robot's units. With `has_action`, the
    caller says what the action is, so every result is kept, and no choice is made among scores.
    """
    import onnx
    import torch

    module, env = _baselines.module_of(model), given.env
    if not hasattr(module, "training"):
        raise Error("a frozen TorchScript module cannot be traced; save it without torch.jit.freeze, or as ONNX")
    normaliser = _normalisation.normaliser_of(model, given.normaliser)
    doubts = list(_normalisation.TrainingEvidence(model, normaliser).doubts())
    normaliser = normaliser if normaliser is not None and normaliser.norm_obs else None
    space = getattr(env, "observation_space", None)
    layers = {} if is_scripted(module) else dict(module.named_modules(remove_duplicate=False))
    layer = next((name for name, each in layers.items() if each is layer), layer)
    heard: list[Any] = []

    def step(*tensors: Any) -> dict[str, Any]:
        heard.clear()
        given_tensors = iter(tensors)
        observation, memory = _filled(actor.observation, given_tensors), _filled(actor.memory, given_tensors)
        action, memory = actor(_normalisation.normalised(observation, normaliser), memory)
        if layer in layers and len(heard) != 1:
            raise Error(f"the layer {layer!r} runs {len(heard)} times in a step, so name an ONNX tensor instead")
        responses = {layer: heard[0][0] if isinstance(heard[0], tuple) else heard[0]} if heard else {}
        results = _leaves(action, "output" if isinstance(action, tuple) else "action")
        return results | _leaves(memory, "next_memory") | responses

    file = io.BytesIO()
    with ExitStack() as stack:
        stack.enter_context(evaluating(module))
        stack.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore", DeprecationWarning)
        warnings.filterwarnings("ignore", "Exporting a model to ONNX with a batch_size other than 1")
        # Tracing keeps one side of a branch on the input, and a proof about that would be about another network.
        warnings.simplefilter("error", torch.jit.TracerWarning)
        # PyTorch's own checks of a recurrent layer's sizes are no such branch.
        warnings.filterwarnings("ignore", category=torch.jit.TracerWarning, module=r"torch\.nn\.modules\.rnn")
        actor: Any
        if _baselines.is_model(model):
            actor = _baselines.Actor(model, space, normaliser, has_action)
        else:
            chooses = is_discrete(getattr(env, "action_space", None))
            space = plain_space(_width_of_first_layer(module)) if space is None else space
            actor = _ModuleActor(module, space, chooses, has_action)
        if layer in layers:
            stack.enter_context(layers[layer].register_forward_hook(lambda _layer, _inputs, out: heard.append(out)))
        observed = _leaves(actor.observation, "" if isinstance(actor.observation, Mapping) else "observation")
        remembered = _leaves(actor.memory, "memory")
        examples = (*observed.values(), *remembered.values())
        names = list(step(*examples))
        try:
            # Folding would merge weights, which could then not be loaded back.
            torch.onnx.export(
                _traceable(module, lambda *tensors: tuple(step(*tensors).values())),
                examples,
                file,
                dynamo=False,
                do_constant_folding=False,
                input_names=[*observed, *remembered],
                output_names=names,
                dynamic_axes=None if remembered else {name: {0: "batch"} for name in (*observed, *names)},
            )
        except torch.jit.TracerWarning as warning:
            raise Error(f"the module's steps depend on its input, which an export would lose: {warning}") from None

    exported = onnx.load_from_string(file.getvalue())
    if layer in layers:
        exported.graph.output.pop()
    if doubts:
        exported.metadata_props.add(key=_normalisation.ASSUMED, value=". ".join(doubts))
    if normaliser is not None:
        exported.metadata_props.add(key=NORMALISES, value="VecNormalize")
    return exported.SerializeToString(), layer, {name: f"next_{name}" for name in remembered} or None
