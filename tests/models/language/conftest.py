"""Tiny random networks, saved to folders with a tokenizer of single bytes."""

import pytest


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """The folders of a GPT-2, a Llama and a T5, by those names."""
    import tokenizers
    import torch
    import transformers

    symbols = ["<pad>", "</s>", *sorted(tokenizers.pre_tokenizers.ByteLevel.alphabet())]
    sizes = {"vocab_size": len(symbols), "pad_token_id": 0, "bos_token_id": None, "eos_token_id": 1}
    configs = {
        "gpt2": transformers.GPT2Config(
            n_embd=32, n_layer=2, n_head=2, n_positions=256, initializer_range=0.3, **sizes
        ),
        "llama": transformers.LlamaConfig(
            hidden_size=32,
            intermediate_size=64,
            num_hidden_layers=2,
            num_attention_heads=2,
            max_position_embeddings=256,
            initializer_range=0.3,
            **sizes,
        ),
        "t5": transformers.T5Config(
            d_model=32, d_kv=16, d_ff=64, num_layers=2, num_heads=2, decoder_start_token_id=0, n_positions=256, **sizes
        ),
    }
    folders = {}
    for name, config in configs.items():
        core = tokenizers.Tokenizer(tokenizers.models.BPE({symbol: at for at, symbol in enumerate(symbols)}, []))
        core.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False)
        core.decoder = tokenizers.decoders.ByteLevel()
        if config.is_encoder_decoder:
            core.post_processor = tokenizers.processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
        kind = transformers.AutoModelForSeq2SeqLM if config.is_encoder_decoder else transformers.AutoModelForCausalLM
        torch.manual_seed(0)
        folders[name] = tmp_path_factory.mktemp(name)
        model = kind.from_config(config)
        model.get_output_embeddings().weight.data *= 3  # fine-tuning leaves it alone, and needs room to be confident
        model.save_pretrained(folders[name])
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>", pad_token="<pad>")
        tokenizer.save_pretrained(folders[name])
    return folders
