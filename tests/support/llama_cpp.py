"""SmolLM2 behind llama.cpp's server."""

import json
import shutil
from contextlib import contextmanager

import pytest

from tests.support.models import SMOLLM, from_hub
from tests.support.servers import free_port, server_process


def write_gguf(path):
    import gguf
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained(from_hub(SMOLLM), dtype="float32")
    tokenizer, config = transformers.AutoTokenizer.from_pretrained(SMOLLM), model.config
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])

    ids = range(config.vocab_size)
    is_control = [index in tokenizer.added_tokens_decoder for index in ids]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    writer.add_token_types([gguf.TokenType.CONTROL if control else gguf.TokenType.NORMAL for control in is_control])
    writer.add_token_merges([*map(" ".join, json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"])])
    writer.add_bos_token_id(tokenizer.bos_token_id)
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        weights = parameter.detach().numpy()
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, and transformers halves
            halves = weights.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            weights = halves.swapaxes(1, 2).reshape(weights.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def llama_server(folder):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH")
    write_gguf(folder / "model.gguf")
    port = free_port()
    command = [program, "-m", folder / "model.gguf", "--host", "127.0.0.1", "--port", port, "-c", 2048, "-t", 1]
    with server_process(command, f"http://127.0.0.1:{port}/health", folder / "log"):
        yield f"http://127.0.0.1:{port}/v1"
    (folder / "model.gguf").unlink()
