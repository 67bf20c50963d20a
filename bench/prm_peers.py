"""A language model in int8 under OpenVINO or ONNX Runtime: a peer for prm_precision.py.

It runs in an environment of its own, with torch, transformers, onnx, onnxruntime, openvino and
nncf. Each runtime quantises as its manual says to do without calibration data. Token ids come on
standard input, and the seconds and the steps' logits go to standard output.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForCausalLM


class Scorer(torch.nn.Module):
    """At each token, the logit of one sign against the other."""

    def __init__(self, name, signs):
        super().__init__()
        model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        self.backbone, (bad, good) = model.model, model.lm_head.weight.detach()[signs]
        self.direction = good - bad

    def forward(self, ids):
        places = torch.arange(ids.shape[1])
        mask = torch.where(places[:, None] >= places, 0, -torch.inf)[None, None]
        hidden = self.backbone(ids, mask, places[None], use_cache=False)[0]
        return (hidden[0] * self.direction).sum(-1)


def openvino(scorer, folder):
    import nncf
    import openvino as ov

    if not (path := folder / "int8.xml").exists():
        model = ov.convert_model(scorer(), example_input=torch.arange(9)[None], input=[1, -1])
        ov.save_model(nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_ASYM), path)
    compiled = ov.compile_model(path, "CPU")
    return lambda ids: compiled(ids)[0]


def onnxruntime(scorer, folder):
    from onnxruntime import InferenceSession
    from onnxruntime.quantization import quantize_dynamic

    if not (path := folder / "int8.onnx").exists():
        names = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "tokens"}}}
        whole = folder / "float32.onnx"
        torch.onnx.export(scorer(), (torch.arange(9)[None],), whole, dynamo=False, **names)
        has = torch.cpu.get_capabilities()
        saturates = not (has.get("avx512_vnni") or has.get("avx_vnni"))
        quantize_dynamic(whole, path, ["MatMul"], per_channel=True, reduce_range=saturates)
    session = InferenceSession(path, providers=["CPUExecutionProvider"])
    return lambda ids: session.run(None, {"ids": ids})[0]


def main():
    runtime, name, folder = sys.argv[1:]
    signs, inputs = json.load(sys.stdin)
    load = {"OpenVINO": openvino, "ONNX Runtime": onnxruntime}[runtime]
    run = load(lambda: Scorer(name, signs).eval(), Path(folder))
    run(np.arange(128)[None])
    started = time.perf_counter()
    logits = [run(np.array([ids[: reads[-1] + 1]]))[reads] for ids, reads in inputs]
    print(f"\n{json.dumps([time.perf_counter() - started, np.concatenate(logits).tolist()])}")


if __name__ == "__main__":
    main()
