"""Exports the architectures to ONNX files, and keeps those for later runs."""

import sys
import warnings
from pathlib import Path

import onnx
from inputs import Inputs, random_inputs
from onnxruntime import quantization

INT8 = "_int8"
# Each is a function of architectures.py, or with INT8 the quantized form of one.
NAMES = [
    "swin_t",
    "shufflenet_v2",
    "shufflenet_v2" + INT8,
    "vit_b16",
    "deeplab_v3",
    "mobilevit_s",
    "bert_base",
    "conformer_s",
    "llama_decode",
]


def export_floats(name: str, path: Path) -> None:
    # These take seconds to import, which a run on kept files is spared.
    import architectures
    import torch

    torch.manual_seed(0)
    torch.backends.mha.set_fastpath_enabled(False)  # It has no form in ONNX.
    network = getattr(architectures, name)().eval()
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        # Zero weights, or activations that die away, would hide a wrong result from the check.
        for weights in network.parameters():
            weights += 0.01 * torch.randn_like(weights)
        for module in network.modules():
            if isinstance(module, torch.nn.BatchNorm2d):
                module.train().momentum = 1
        if any(module.training for module in network.modules()):
            network(*(torch.cat([data, -data]) for data in network.inputs))
        torch.onnx.export(network.eval(), network.inputs, path, opset_version=18, dynamo=False)


class OneSample(quantization.CalibrationDataReader):
    def __init__(self, inputs: Inputs) -> None:
        self.samples = iter([inputs])

    def get_next(self) -> Inputs | None:
        return next(self.samples, None)


def export_int8(floats: Path, path: Path) -> None:
    quantization.quant_pre_process(floats, path, skip_symbolic_shape=True)
    sample = OneSample(random_inputs(onnx.load(path), {}))
    # Unsigned activations and signed weights are what ONNX Runtime runs fastest on x86.
    quantization.quantize_static(path, path, sample, activation_type=quantization.QuantType.QUInt8)


def exported(name: str, folder: Path) -> Path:
    path = folder / f"{name}.onnx"
    if not path.exists():
        print(f"== Exporting {name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished.onnx")
        if name.endswith(INT8):
            export_int8(exported(name.removesuffix(INT8), folder), unfinished)
        else:
            export_floats(name, unfinished)
        unfinished.rename(path)
    return path
