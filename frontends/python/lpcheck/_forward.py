"""Works out how to call a PyTorch module: the form of its observation, its switches, and whether it has memory."""

import copy
import re
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

import numpy as np

from ._core import Error
from ._spaces import joined, one_hot
from ._torchscript import is_scripted, kind_of, signature_of

#: The value of each usual switch that turns noise off.
_WITHOUT_NOISE = dict.fromkeys(["deterministic", "is_deterministic", "greedy", "use_mean"], True) | dict.fromkeys(
    ["stochastic", "sample", "explore", "exploration", "training"], False
)
_MEMORY_NAME = re.compile(r"^(h|hx|hc|hs|hxs|h_?(\d|t|in))$|hid|mem|state|carry|rnn|lstm|gru|prev|last|past|hist|frame")
#: Optional arguments of actors that also give the log-probability of an action.
_NEVER_MEMORY = re.compile(r"^(a|act|actions?)$|mask")
_RECURRENT_LAYERS = {"RNN", "GRU", "LSTM", "RNNCell", "GRUCell", "LSTMCell"}


def _is_pair(output: Any) -> bool:
    return isinstance(output, tuple) and len(output) == 2


def _is_required(parameter: Parameter) -> bool:
    return parameter.default is parameter.empty and parameter.kind != parameter.VAR_POSITIONAL


def _could_be_memory(parameter: Parameter) -> bool:
    if parameter.name in _WITHOUT_NOISE or parameter.annotation in (bool, "bool"):
        return False
    return not isinstance(parameter.default, (bool, int, float, str)) or bool(_MEMORY_NAME.search(parameter.name))


def same(first: Any, second: Any) -> bool:
    """Of tensors, arrays and numbers, however they are nested."""
    if isinstance(first, Mapping):
        return all(same(first[key], second[key]) for key in first)
    if isinstance(first, (tuple, list)):
        return all(map(same, first, second))
    if hasattr(first, "detach"):
        return bool(((first == second) | (first.isnan() & second.isnan())).all())
    return not isinstance(first, (np.ndarray, np.generic, int, float)) or np.array_equal(first, second)


class Forward:
    """Calls `module.forward` on one observation. What its signature leaves open is settled at the first step."""

    def __init__(self, module: Any, space: Any, recurrent: bool | None, before_run: Callable[[], None]) -> None:
        self._module, self._space, self._recurrent, self._before_run = module, space, recurrent, before_run
        parameters = [p for p in signature_of(module.forward).parameters.values() if p.kind != p.VAR_KEYWORD]
        keys = set(space.keys()) if isinstance(space, Mapping) else set()
        self._takes_keys = len(keys) > 1 and keys <= {parameter.name for parameter in parameters}
        self._others = [p for p in parameters if p.name not in keys] if self._takes_keys else parameters[1:]
        self._switches = {p.name: _WITHOUT_NOISE[p.name] for p in self._others if p.name in _WITHOUT_NOISE}
        candidates = sorted(
            filter(_could_be_memory, self._others), key=lambda p: (not _is_required(p), not _MEMORY_NAME.search(p.name))
        )
        self._memory = candidates[0] if candidates else None
        if self._recurrent and self._memory is None:
            raise Error("the module's forward has no argument for a memory; say how to run it with act=")
        needed = [p.name for p in self._others if _is_required(p) and p is not self._memory]
        if unknown := [name for name in needed if name not in self._switches]:
            raise Error(f"the module's forward also needs {', '.join(unknown)}; say how to run it with act=")
        self._encode: Callable[[Any], Any] | None = None
        #: What was decided, and which of it was a guess.
        self.choices = [f"{name}={value}" for name, value in self._switches.items()]
        self.warnings: list[str] = []
        #: The columns by which a recording keeps these guesses open.
        self.assumed: list[str] = []

    def __call__(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        """The output and the next memory. The first step may run the module several times."""
        import torch

        if self._encode is None:
            output = self._first_step(observation, memory)
        else:
            output = self.run(self._encode(observation), memory)
        if self._recurrent and _is_pair(output):
            output, memory = output
        elif isinstance(output, tuple):
            output = output[0]
        if not torch.is_tensor(output):
            raise Error(f"the module returns {type(output).__name__}, not actions; say how to run it with act=")
        return output, memory if self._recurrent else None

    def encode(self, observation: Any) -> Any:
        """A batch of one, in the form that the first step settled on."""
        assert self._encode is not None
        return self._encode(observation)

    def run(self, batch: Any, memory: Any) -> Any:
        """Whatever the module returns."""
        arguments, keywords = ([], self._switches | batch) if self._takes_keys else ([batch], dict(self._switches))
        if self._memory is not None and (memory is not None or self._memory.default is Parameter.empty):
            if self._memory.kind in (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL):
                arguments.append(memory)
            else:
                keywords[self._memory.name] = memory
        self._before_run()
        return self._module(*arguments, **keywords)

    def _batch(self, observation: Any, keep_integers: bool = False) -> Any:
        import torch

        if isinstance(observation, Mapping):
            return {key: self._batch(part, keep_integers) for key, part in observation.items()}
        weight, values = next(self._module.parameters(), torch.zeros(())), np.asarray(observation)
        dtype = torch.int64 if keep_integers and values.dtype.kind in "iu" else weight.dtype
        return torch.as_tensor(values, dtype=dtype, device=weight.device)[None]

    def _encodings(self) -> dict[str, Callable[[Any], Any]]:
        encodings: dict[str, Callable[[Any], Any]] = {"as floats": self._batch}
        if not hasattr(self._space, "low"):
            encodings["with integers as indices"] = lambda seen: self._batch(seen, keep_integers=True)
            encodings["with discrete values one-hot"] = lambda seen: self._batch(one_hot(seen, self._space))
        if isinstance(self._space, Mapping) and not self._takes_keys:
            order = ", ".join(map(str, self._space))
            encodings[f"joined in the order {order}"] = lambda seen: self._batch(joined(one_hot(seen, self._space)))
        return encodings

    def _first_step(self, observation: Any, memory: Any) -> Any:
        """Takes the first form of the observation that the module accepts."""
        if memory is None and self._memory and _is_required(self._memory) and is_scripted(self._module):
            if not self._memory.annotation.startswith("Optional"):
                raise Error(f"this TorchScript cannot start with None as {self._memory.name}; give initial_memory=")
        encodings, failures = self._encodings(), []
        for form, encode in encodings.items():
            try:
                output = self.run(encode(observation), memory)
            except Exception as failure:  # A module may object to its input with any exception.
                if len(encodings) == 1 or isinstance(failure, Error):
                    raise
                failures.append(f"\n  {form}: {(str(failure).strip() or repr(failure)).splitlines()[-1]}")
                continue
            self._encode = encode
            self.choices.append(f"the observation {form}")
            if form.startswith("joined") and len(self._space) > 1:
                self.assumed.append("assumed_input_order")
                self.warnings.append(f"the module takes no dictionary, so its input is {form}; act= settles that")
            return self._settle_memory(output, lambda given: self.run(encode(observation), given))
        raise Error(f"say with act= how the module takes an observation of {self._space}; it failed{''.join(failures)}")

    def _settle_memory(self, output: Any, run_with: Callable[[Any], Any]) -> Any:
        """Decides whether the second result is a memory, and gives the first step's output."""
        if self._recurrent and not _is_pair(output):
            raise Error("a recurrent module returns (output, memory), and this does not; say how to run it with act=")
        if self._recurrent is None:
            parameter = self._memory
            if parameter is None or not _is_pair(output) or _NEVER_MEMORY.search(parameter.name):
                self._recurrent = False
            elif _is_required(parameter) or _MEMORY_NAME.search(parameter.name) or self._has_recurrent_layer():
                self._recurrent = True
            else:
                self._recurrent = self._carries_over(output[1], run_with)
                self.assumed.append("assumed_memory")
                self.warnings.append(
                    f"the module's second result is {'' if self._recurrent else 'not '}taken for a memory to give back "
                    f"as {parameter.name}; recurrent={self._recurrent} confirms that, and "
                    f"recurrent={not self._recurrent} overrides it"
                )
                output = run_with(None)
        self.choices.append(f"memory in {self._memory.name}" if self._memory and self._recurrent else "no memory")
        if not self._recurrent and isinstance(output, tuple):
            self.choices.append("the action is its first result")
            shapes = [getattr(result, "shape", None) for result in output]
            if shapes[0] in shapes[1:]:
                self.assumed.append("assumed_action")
                self.warnings.append("the first of the module's results is taken for the action; act= settles that")
        return output

    def _has_recurrent_layer(self) -> bool:
        return any(kind_of(layer) in _RECURRENT_LAYERS for layer in self._module.modules())

    @staticmethod
    def _carries_over(second: Any, run_with: Callable[[Any], Any]) -> bool:
        """A memory depends on the one before it. A value or a standard deviation does not."""
        try:
            return not same(second, run_with(copy.deepcopy(second))[1])
        except (RuntimeError, TypeError, ValueError):
            return False
