"""A speed-up for local language models: compute only once the tokens that prompts share.

The start that all prompts have in common is run once, and its keys and values are kept. A batch's remaining tokens form
a tree, whose nodes go through the model as one sequence. Only attention needs whole prompts, and gathers them by index.
"""

import threading
from collections.abc import Sequence
from types import MethodType
from typing import Any, NamedTuple, TypeAlias

import torch
from torch import Tensor
from transformers import AttentionInterface

Tokens: TypeAlias = Sequence[int]

_NAME = "hans_eval_shared_prefixes"
_current = threading.local()  # not every model passes keyword arguments on to its attention


class Prefix(NamedTuple):
    length: int = 0
    states: Any = None  # each attention module's keys and values, by head


class _Pass(NamedTuple):
    prefix: Prefix
    paths: Tensor  # each sequence's nodes, padded on the right
    homes: Tensor  # for each node, a place in the flattened paths that holds it
    mask: Tensor
    wanted: Tensor  # the nodes whose logits are read
    recorded: dict[Any, tuple[Tensor, Tensor]] | None


def _attend(module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Any, **options: Any) -> tuple[Tensor, None]:
    state: _Pass = _current.state
    if options.get("softcap") or options.get("s_aux") is not None:
        raise NotImplementedError  # a trial's scores may be too small to show these
    if state.recorded is not None:
        state.recorded[module] = key, value
    count, length = state.paths.shape
    heads, key_heads = query.shape[1], key.shape[1]
    places = state.paths.flatten()
    query, key, value = (
        states[0].transpose(0, 1).index_select(0, places).view(count, length, -1, states.shape[-1]).transpose(1, 2)
        for states in (query, key, value)
    )
    if state.prefix.length:
        before = (states.expand(count, -1, -1, -1) for states in state.prefix.states[module])
        key, value = (torch.cat(both, dim=2) for both in zip(before, (key, value)))
    # The heads that share keys count as further queries, which makes the products larger and so faster.
    query = query.reshape(count, key_heads, -1, query.shape[-1])
    rows = state.mask.repeat(heads // key_heads, 1)
    attended = torch.nn.functional.scaled_dot_product_attention(query, key, value, rows, scale=options.get("scaling"))
    by_place = attended.reshape(count, heads, length, -1).transpose(1, 2).reshape(count * length, heads, -1)
    return by_place.index_select(0, state.homes)[None], None


def shared_prefixes(model: Any) -> bool:
    """After this, the model runs only through `logits_after`."""
    if model.config.is_encoder_decoder:
        return False
    AttentionInterface.register(_NAME, _attend)
    model.config.get_text_config()._attn_implementation = _NAME
    return True


def is_sharing(model: Any) -> bool:
    return bool(model.config.get_text_config()._attn_implementation == _NAME)


def last_layer_for_last_tokens(model: Any) -> bool:
    """After the last attention no token affects another."""

    def forward(block: Any, hidden: Tensor) -> Tensor:
        wanted = _current.state.wanted
        return torch.zeros_like(hidden).index_copy_(1, wanted, block.whole_forward(hidden[:, wanted]))

    if not is_sharing(model):
        return False
    block = model.get_decoder().layers[-1].mlp
    block.whole_forward = block.forward
    block.forward = MethodType(forward, block)
    return True


def attention_span(config: Any) -> float:
    """The longest prompt in which each token attends to all before it, whatever the prompt's length."""
    settings = config.get_text_config().to_dict()
    settings |= settings.get("rope_parameters") or {}
    limits = ("sliding_window", "window_size", "attention_chunk_size", "original_max_position_embeddings")
    spans = [settings[name] for name in limits if isinstance(settings.get(name), int) and settings[name] > 0]
    return min(spans, default=float("inf"))


def logits_after(
    model: Any, prefix: Prefix, sequences: Sequence[Tokens], keep: Sequence[int], recorded: Any = None
) -> list[Tensor]:
    """For each sequence that starts with the prefix, the logits at its last `keep` tokens."""
    nodes: dict[tuple[int, int], int] = {}  # by parent and token
    homes: list[int] = []
    positions, paths = [], []
    length = max(map(len, sequences)) - prefix.length
    for row, sequence in enumerate(sequences):
        path = [-1]
        for position, token in enumerate(sequence[prefix.length :]):
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
            if len(nodes) > len(homes):
                positions.append(prefix.length + position)
                homes.append(row * length + position)
        paths.append(path[1:])
    wanted = {node: None for path, last in zip(paths, keep) for node in path[-last:]}
    place = {node: at for at, node in enumerate(wanted)}

    def tensor(values: Any) -> Tensor:
        return torch.tensor(values, device=model.device)

    mask = torch.full((length, prefix.length + length), -torch.inf, dtype=model.dtype, device=model.device)
    padded = tensor([path + [0] * (length - len(path)) for path in paths])
    read = tensor(list(wanted))
    _current.state = _Pass(prefix, padded, tensor(homes), mask.triu(prefix.length + 1), read, recorded)
    tokens = tensor([[token for _, token in nodes]])
    try:
        output = model(input_ids=tokens, position_ids=tensor([positions]), use_cache=False, logits_to_keep=read)
    finally:
        del _current.state
    return [output.logits[0][[place[node] for node in path[-last:]]] for path, last in zip(paths, keep)]


def common_start(prompts: Sequence[Tokens]) -> Tokens:
    """The tokens that all prompts start with. It leaves out each one's last token, whose logits are needed."""
    first, last = min(map(tuple, prompts)), max(map(tuple, prompts))
    limit = min(map(len, prompts)) - 1
    return first[: next((at for at in range(limit) if first[at] != last[at]), limit)]


def run_prefix(model: Any, tokens: Tokens) -> Prefix:
    if not tokens:
        return Prefix()
    states: dict[Any, tuple[Tensor, Tensor]] = {}
    logits_after(model, Prefix(), [tokens], [1], states)
    return Prefix(len(tokens), states)
