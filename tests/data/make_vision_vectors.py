"""Writes tests/data/vectors/vision.json: the camera network's values and gradients according to PyTorch.

The weights and the image are sines, which the test computes too, so the file stays small."""

import json
from pathlib import Path

import torch
import torch.nn.functional as F

HEIGHT, WIDTH, KEPT_EVERY = 11, 18, 101
STAGES = [  # channels in and out, kernel, stride, padding, groups
    (3, 24, 5, 2, 2, 12),
    (24, 36, 5, 2, 2, 12),
    (36, 48, 3, 2, 1, 16),
    (48, 64, 3, 1, 1, 16),
    (64, 64, 3, 1, 1, 0),
]


def sines(count, scale):
    return (scale * torch.sin(torch.arange(count, dtype=torch.float64) ** 2 % 1009)).requires_grad_()


weights = sines(sum((k * k * i + 1) * o + (2 * o if groups else 0) for i, o, k, _, _, groups in STAGES), 0.5)
image = sines(HEIGHT * WIDTH * 3, 1)
x, rest = image.view(1, HEIGHT, WIDTH, 3).permute(0, 3, 1, 2), weights
for i, o, k, stride, padding, groups in STAGES:
    kernel, bias, rest = rest.tensor_split([k * k * i * o, k * k * i * o + o])
    x = F.conv2d(x, kernel.view(k, k, i, o).permute(3, 2, 0, 1), bias, stride, padding)
    if groups:
        scale, shift, rest = rest.tensor_split([o, 2 * o])
        x = F.elu(F.group_norm(x, groups, scale, shift))
features = x.mean(2)[0].T.flatten()
features.square().sum().backward()
vectors = {
    "source": f"PyTorch {torch.__version__}",
    "config": {"height": HEIGHT, "width": WIDTH, "weights": len(weights), "kept_every": KEPT_EVERY},
    "features": features.tolist(),
    "grad_weights": weights.grad[::KEPT_EVERY].tolist(),
    "grad_image": image.grad[::KEPT_EVERY].tolist(),
}
(Path(__file__).parents[1] / "data/vectors/vision.json").write_text(json.dumps(vectors) + "\n")
