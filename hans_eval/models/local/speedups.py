"""Ways to get the same logits sooner. Each is tried on a copy, and kept only if a trial shows no change."""

import copy
import itertools
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, TypeAlias

import torch
from torch import Tensor, nn

Speedup: TypeAlias = Callable[[Any], bool]  # changes the model, or leaves it and returns False

_TOLERANCE = 1e-4
# torch's default library, MKL, leaves AVX-512 unused on AMD cores. With AVX2 alone it is the faster one.
_HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
_PLAIN_ATTENTION = ("bert", "roberta", "xlm-roberta", "camembert", "electra")


class _OneDnnLinear(nn.Module):
    """float32 through oneDNN. Packing the weights would gain a few percent, but hold them twice."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.activation = "none"

    def forward(self, inputs: Tensor) -> Any:
        algorithm = "none" if self.activation == "gelu" else ""
        return torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, self.activation, [], algorithm)


class _GeluInPlace(nn.Module):
    def forward(self, inputs: Tensor) -> Any:
        return torch.ops.aten.gelu_(inputs)


class _FirstTokenAttention(nn.Module):
    """Self-attention for the first token alone, in batches without padding.

    With one query, the key weights can go onto that query and the value weights onto the weighted sum, so
    no other token is projected. The keys' bias moves all scores alike, and softmax ignores it.
    """

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.query, self.key, self.value = attention.query, attention.key, attention.value
        self.by_head = attention.num_attention_heads, attention.attention_head_size

    def forward(self, hidden: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, None]:
        query = self.query(hidden[:, 0].contiguous()).view(-1, *self.by_head) / self.by_head[1] ** 0.5
        wanted = torch.einsum("bhd,hdw->bhw", query, self.key.weight.view(*self.by_head, -1))
        attended = (wanted @ hidden.transpose(1, 2)).softmax(dim=-1) @ hidden
        values = torch.einsum("bhw,hdw->bhd", attended, self.value.weight.view(*self.by_head, -1))
        return values.reshape(len(hidden), 1, -1) + self.value.bias, None


class _DistinctRows(nn.Module):
    """Project each distinct row once."""

    def __init__(self, projection: nn.Module) -> None:
        super().__init__()
        self.projection = projection

    def forward(self, hidden: Tensor) -> Tensor:
        rows = hidden.reshape(-1, hidden.shape[-1])
        # Two float32 values, read as one integer, nearly always identify a row. The check makes it always.
        keys, inverse = torch.unique(rows[:, :2].contiguous().view(torch.int64).flatten(), return_inverse=True)
        distinct = rows[inverse.new_empty(len(keys)).scatter_(0, inverse, torch.arange(len(rows)))]
        if not torch.equal(distinct.index_select(0, inverse), rows):
            distinct, inverse = rows, torch.arange(len(rows))
        projected: Tensor = self.projection(distinct)
        return projected.index_select(0, inverse).view(*hidden.shape[:-1], -1)


def _gate_in_place(block: Any, hidden: Tensor) -> Any:
    return block.down_proj(nn.functional.silu(block.gate_proj(hidden), inplace=True).mul_(block.up_proj(hidden)))


def _norm_in_place(norm: Any, hidden: Tensor) -> Any:
    mean_square = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).square_().div_(hidden.shape[-1])
    return (hidden * mean_square.add_(norm.variance_epsilon).rsqrt_()).mul_(norm.weight)


def _is_float32_on_cpu(model: Any) -> bool:
    return all(p.device.type == "cpu" and p.dtype == torch.float32 for p in model.parameters())


def _encoder_layers(model: Any) -> Any:
    """The layers of a model that is built like BERT."""
    return model.base_model.encoder.layer


def onednn_linears(model: Any) -> bool:
    if not (_HAS_AVX512 and torch.backends.mkldnn.is_available() and _is_float32_on_cpu(model)):
        return False
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, _OneDnnLinear(child))
    return True


def fused_gelu(model: Any) -> bool:
    """The widest tensor of each layer is written once, not twice."""
    if model.config.hidden_act != "gelu":
        return False
    for block in (layer.intermediate for layer in _encoder_layers(model)):
        if isinstance(block.dense, _OneDnnLinear):
            block.dense.activation = "gelu"
            block.intermediate_act_fn = nn.Identity()
        else:
            block.intermediate_act_fn = _GeluInPlace()
    return True


def _keep_first_token(module: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    return tuple(tensor[:, :1].contiguous() for tensor in inputs)


def first_token_after_last_attention(model: Any) -> bool:
    """The head reads the first token alone, and after the last attention no token affects another."""
    _encoder_layers(model)[-1].attention.output.register_forward_pre_hook(_keep_first_token)
    return True


def first_query_in_last_attention(model: Any) -> bool:
    attention = _encoder_layers(model)[-1].attention
    # Others may attend differently only on inputs that are longer than the trial.
    if model.config.model_type not in _PLAIN_ATTENTION or model.dtype != torch.float32:
        return False
    attention.self = _FirstTokenAttention(attention.self)
    return True


def distinct_tokens_in_first_attention(model: Any) -> bool:
    """Before any attention, a token's state depends only on its word and position, and HANS repeats those."""
    if not _is_float32_on_cpu(model):
        return False
    attention = _encoder_layers(model)[0].attention.self
    for name in ("query", "key", "value"):
        setattr(attention, name, _DistinctRows(getattr(attention, name)))
    return True


def gates_in_place(model: Any) -> bool:
    """The widest tensors of each layer are written twice, not four times."""
    blocks = [m for m in model.modules() if all(hasattr(m, name) for name in ("gate_proj", "up_proj", "down_proj"))]
    for block in blocks:
        block.forward = MethodType(_gate_in_place, block)
    return bool(blocks)


def norms_in_place(model: Any) -> bool:
    """With one temporary tensor, not three."""
    norms = [module for module in model.modules() if hasattr(module, "variance_epsilon") and _is_float32_on_cpu(module)]
    for norm in norms:
        norm.forward = MethodType(_norm_in_place, norm)
    return bool(norms)


FOR_CLASSIFIERS = (
    onednn_linears,
    fused_gelu,
    first_token_after_last_attention,
    first_query_in_last_attention,
    distinct_tokens_in_first_attention,
)
FOR_LANGUAGE_MODELS = (onednn_linears, gates_in_place, norms_in_place)


def sharing_copy(model: Any) -> Any:
    """New modules over the same weights, so that a caller's model is never changed."""
    shared = {id(tensor): tensor for tensor in itertools.chain(model.parameters(), model.buffers())}
    return copy.deepcopy(model, shared)


def accelerate(
    model: Any, trial: Callable[[Any], Tensor], speedups: Sequence[Speedup], tolerance: float = _TOLERANCE
) -> tuple[Any, list[str]]:
    """The model with every speed-up that reproduces `trial(model)`, and the names of those speed-ups."""
    with torch.inference_mode():
        expected = trial(model).float()
    tolerance *= min(1.0, float(expected.abs().max()))  # or an untrained model's small logits would pass anything

    def attempt(model: Any, chosen: Sequence[Speedup]) -> tuple[Any, list[str]] | None:
        try:
            candidate = sharing_copy(model)
            applied = [speedup.__name__ for speedup in chosen if speedup(candidate)]
            with torch.inference_mode():
                found = trial(candidate).float() if applied else expected
        except Exception:  # an architecture that a speed-up does not fit can fail in any way
            return None
        is_exact = found.shape == expected.shape and float((found - expected).abs().max()) <= tolerance
        return (candidate if applied else model, applied) if is_exact else None

    if everything := attempt(model, speedups):
        return everything
    kept = []
    for speedup in speedups:
        model, applied = attempt(model, [speedup]) or (model, [])
        kept += applied
    return model, kept
