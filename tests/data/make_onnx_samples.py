"""Writes tests/data/onnx: small random policies as PyTorch's two exporters write them, and ONNX Runtime's results.

It needs pytorch, onnx, onnxscript and onnxruntime, which the tests themselves do not.
"""

import json
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch import nn

FOLDER = Path(__file__).resolve().parents[1] / "data/onnx"


class Recurrent(nn.Module):
    def __init__(self, kind):
        super().__init__()
        self.first, self.cell, self.head, self.critic = nn.Linear(3, 5), kind(5, 4), nn.Linear(4, 2), nn.Linear(4, 1)

    def forward(self, x, *state):
        x = torch.tanh(self.first(x))
        whole = isinstance(self.cell, nn.RNNBase)
        after = self.cell(x.unsqueeze(0) if whole else x, state if len(state) > 1 else state[0])
        after = after[1] if whole else after
        after = after if isinstance(after, tuple) else (after,)
        return (self.critic(after[0].view(-1, 4)), self.head(after[0].view(-1, 4)), *after)


class Branching(nn.Module):
    def __init__(self):
        super().__init__()
        self.trunk = nn.Sequential(nn.Linear(3, 6), nn.BatchNorm1d(6), nn.GELU(), nn.LayerNorm(6), nn.Dropout())
        self.left, self.right, self.head = nn.Linear(6, 6), nn.Linear(6, 6), nn.Linear(18, 4)
        self.trunk[1].running_var.uniform_(0.5, 2)
        self.trunk[1].running_mean.normal_()

    def forward(self, x):
        f = nn.functional
        x = self.trunk(torch.clamp((x - 0.1) / torch.tensor([1.0, 2.0, 0.5]), -1.5, 1.5))
        left, right = f.silu(self.left(x)) + x, f.leaky_relu(self.right(x)) * f.softplus(x)
        rest = f.selu(x) - f.elu(x) ** 2 + f.mish(x) + f.softsign(x) + torch.softmax(x, -1) - x.mean(-1, keepdim=True)
        return torch.tanh(self.head(torch.cat([left, right, rest], -1)).chunk(2, -1)[0])


def main():
    torch.manual_seed(0)
    states = np.random.default_rng(0).normal(size=(8, 3)).round(3)
    expected = {"states": states.tolist(), "actions": {}}
    for name, model, memory in [
        ("gru", Recurrent(nn.GRU), [(1, 1, 4)]),
        ("lstm", Recurrent(nn.LSTM), [(1, 1, 4)] * 2),
        ("gru_cell", Recurrent(nn.GRUCell), [(1, 4)]),
        ("lstm_cell", Recurrent(nn.LSTMCell), [(1, 4)] * 2),
        ("branching", Branching(), []),
    ]:
        # PyTorch 2.10's newer exporter fails on nn.GRU and nn.LSTM with their state as an input.
        for dynamo in (False,) if name in ("gru", "lstm") else (False, True):
            path = FOLDER / f"{name}_{'dynamo' if dynamo else 'script'}.onnx"
            example = (torch.zeros(1, 3), *map(torch.zeros, memory))
            torch.onnx.export(model.eval(), example, path, dynamo=dynamo, external_data=False)
            strip_paths(path)
            session, actions = onnxruntime.InferenceSession(path), []
            for step, state in enumerate(states):
                if step % 4 == 0:
                    carried = [np.zeros(shape, "f4") for shape in memory]
                outputs = session.run(
                    None, dict(zip([i.name for i in session.get_inputs()], [state[None].astype("f4"), *carried]))
                )
                actions.append(outputs[1 if memory else 0].ravel().tolist())
                carried = outputs[2:]
            expected["actions"][path.name] = actions
    (FOLDER / "expected.json").write_text(json.dumps(expected) + "\n")


def strip_paths(path):
    """The exporter stores stack traces."""
    model = onnx.load(path)
    for part in [model.graph, *model.graph.node, *model.graph.value_info, *model.graph.input, *model.graph.output]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    onnx.save(model, path)


if __name__ == "__main__":
    main()
