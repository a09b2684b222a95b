"""Quantise an encoder's linear layers to int8, for faster inference on a CPU.

PyTorch uses one scale per minibatch, so a few outlier activations can ruin the precision of all the rest.
Here part of each input channel's range is first moved into the weights, and each token gets its own scale.
"""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_MIN_RANGE = 1e-3


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear, peaks: Tensor) -> None:
        """`peaks` holds each input channel's largest absolute value during calibration."""
        super().__init__()
        weights = layer.weight.detach()
        shared = (peaks.clamp(min=_MIN_RANGE) / weights.abs().amax(0).clamp(min=_MIN_RANGE)).sqrt()
        self.channel_scales = 1 / shared
        self.shift = torch.zeros(layer.out_features) if layer.bias is None else layer.bias.detach()
        product = nn.Linear(layer.in_features, layer.out_features, bias=False)
        product.weight = nn.Parameter(weights * shared)
        # torch.ao is deprecated, but torch itself has no other public int8 product. So its version is pinned.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*deprecated")
            quantization: Any = torch.ao.quantization
            recipe = {nn.Linear: quantization.per_channel_dynamic_qconfig}
            self.product = quantization.quantize_dynamic(nn.Sequential(product), recipe, inplace=True)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs * self.channel_scales
        token_scales = inputs.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        return torch.addcmul(self.shift, self.product(inputs.div_(token_scales)), token_scales)


def quantise(encoder: nn.Module, calibrate: Callable[[], object]) -> None:
    """Quantise each linear layer that `calibrate` runs. Any text will do: outlier channels do not vary."""
    peaks: dict[nn.Module, Tensor] = {}

    def record_peaks(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0)
        peaks[layer] = torch.maximum(peak, peaks.get(layer, peak))

    layers = {name: layer for name, layer in encoder.named_modules() if isinstance(layer, nn.Linear)}
    hooks = [layer.register_forward_pre_hook(record_peaks) for layer in layers.values()]
    calibrate()
    for hook in hooks:
        hook.remove()
    for name, layer in layers.items():
        if layer in peaks:
            encoder.set_submodule(name, Int8Linear(layer, peaks[layer].clone()))
