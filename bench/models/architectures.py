"""Public architectures with random weights, each with inputs of a real size."""

from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers
from torch import Tensor
from transformers.models.wav2vec2_conformer.modeling_wav2vec2_conformer import (
    Wav2Vec2ConformerEncoder,
)


class Network(torch.nn.Module):
    """Gives `body` the plain signature that the exporter needs: `call(body, *inputs)`."""

    def __init__(
        self,
        body: torch.nn.Module,
        *inputs: Tensor,
        call: Callable[..., Any] = torch.nn.Module.__call__,
    ) -> None:
        super().__init__()
        self.body = body
        self.inputs = inputs
        self.call = call

    def forward(self, *inputs: Tensor) -> Any:
        return self.call(self.body, *inputs)


def image(side: int) -> Tensor:
    return torch.randn(1, 3, side, side)


def first_output(body: torch.nn.Module, data: Tensor) -> Tensor:
    return body(data)[0]


def swin_t() -> Network:
    return Network(torchvision.models.swin_t(), image(224))


def shufflenet_v2() -> Network:
    return Network(torchvision.models.shufflenet_v2_x1_0(), image(224))


def vit_b16() -> Network:
    body = torchvision.models.vit_b_16()
    body.encoder.layers = body.encoder.layers[:4]
    return Network(body, image(224))


def deeplab_v3() -> Network:
    body = torchvision.models.segmentation.deeplabv3_mobilenet_v3_large(weights_backbone=None)
    return Network(body, image(520), call=lambda body, pixels: body(pixels)["out"].argmax(1))


def mobilevit_s() -> Network:
    body = transformers.MobileViTForImageClassification(transformers.MobileViTConfig())
    return Network(body, image(256), call=first_output)


def bert_base() -> Network:
    config = transformers.BertConfig(num_hidden_layers=4, attn_implementation="eager")
    tokens = torch.randint(config.vocab_size, (1, 128))
    return Network(transformers.BertModel(config), tokens, call=first_output)


def conformer_s() -> Network:
    """The paper's small encoder, on ten seconds of speech."""
    config = transformers.Wav2Vec2ConformerConfig(
        hidden_size=144,
        intermediate_size=576,
        num_attention_heads=4,
        num_hidden_layers=16,
        attn_implementation="eager",
    )
    frames = torch.randn(1, 250, config.hidden_size)
    return Network(Wav2Vec2ConformerEncoder(config), frames, call=first_output)


def decode_step(body: torch.nn.Module, token: Tensor, *past: Tensor) -> list[Tensor]:
    cache = transformers.DynamicCache()
    for keys, values in zip(past[::2], past[1::2], strict=True):
        # An update of an empty layer would trace a copy of the whole cache.
        layer = transformers.DynamicLayer()
        layer.lazy_initialization(keys, values)
        layer.keys, layer.values = keys, values
        cache.layers.append(layer)
    sees_all = torch.zeros(1, 1, 1, past[0].shape[2] + 1)
    logits = body(token, past_key_values=cache, attention_mask=sees_all).logits
    return [logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))]


def llama_decode() -> Network:
    """The sizes of SmolLM2-135M, with 1,023 tokens in the cache."""
    config = transformers.LlamaConfig(
        vocab_size=49152,
        hidden_size=576,
        intermediate_size=1536,
        num_attention_heads=9,
        num_key_value_heads=3,
        num_hidden_layers=4,
        attn_implementation="eager",
    )
    token = torch.randint(config.vocab_size, (1, 1))
    shape = (1, config.num_key_value_heads, 1023, config.head_dim)
    past = [torch.randn(shape) for _ in range(2 * config.num_hidden_layers)]
    return Network(transformers.LlamaForCausalLM(config), token, *past, call=decode_step)
