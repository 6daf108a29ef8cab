"""Random models of three architectures, small enough to run in a moment. They borrow the small model's tokenizer."""

import torch
import transformers as hf

from tests.support import SMALL_MODEL

_TEXT = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "initializer_range": 0.3}
_TEXT |= {"num_attention_heads": 2, "num_key_value_heads": 2, "vocab_size": 49300}
_VISION = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def _template(image, video=""):
    parts = f"{{% if part.type == 'image' %}}{image}{{% elif part.type == 'video' %}}{video}"
    return (
        "User: {% for part in messages[0].content %}"
        + parts
        + "{% else %}{{ part.text }}{% endif %}{% endfor %}\nAssistant:"
    )


def smolvlm():
    """Video input, with plain positions."""
    processor = hf.AutoProcessor.from_pretrained(SMALL_MODEL, max_image_size={"longest_edge": 64}, image_seq_len=4)
    vision = _VISION | {"image_size": 64, "patch_size": 16, "initializer_range": 0.3}
    config = hf.SmolVLMConfig(
        text_config=_TEXT | {"model_type": "llama"},
        vision_config=vision,
        scale_factor=2,
        image_token_id=49190,
        pad_token_id=2,
    )
    return processor, config


def qwen2_vl():
    """Video input, with positions in three dimensions."""
    tokenizer = hf.AutoTokenizer.from_pretrained(SMALL_MODEL)
    names = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
    tokenizer.add_tokens(names, special_tokens=True)
    tokenizer.image_token, tokenizer.video_token = names[2:]
    size = {"shortest_edge": 56 * 56, "longest_edge": 84 * 84}
    template = _template(*(f"{names[0]}{pad}{names[1]}" for pad in names[2:]))
    tokenizer.init_kwargs |= {"image_token": names[2], "video_token": names[3]}
    processor = hf.Qwen2VLProcessor(
        hf.Qwen2VLImageProcessor(size=size), tokenizer, hf.Qwen2VLVideoProcessor(size=size), chat_template=template
    )
    keys = ("vision_start_token_id", "vision_end_token_id", "image_token_id", "video_token_id")
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    config = hf.Qwen2VLConfig(
        text_config=_TEXT | {"rope_parameters": rope, "bos_token_id": 1, "eos_token_id": 2},
        vision_config={"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2, "initializer_range": 0.3},
        **dict(zip(keys, tokenizer.convert_tokens_to_ids(names), strict=True)),
    )
    return processor, config


def llava():
    """Images only."""
    images = hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    tokenizer = hf.AutoTokenizer.from_pretrained(SMALL_MODEL)
    features = {"patch_size": 16, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    processor = hf.LlavaProcessor(images, tokenizer, chat_template=_template("<image>"), **features)
    vision = _VISION | {"model_type": "clip_vision_model", "image_size": 32, "patch_size": 16}
    return processor, hf.LlavaConfig(
        vision_config=vision, text_config=_TEXT | {"model_type": "llama"}, image_token_index=49190
    )


def save(architecture, folder, seed=0):
    processor, config = architecture()
    torch.manual_seed(seed)
    hf.AutoModelForImageTextToText.from_config(config).save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)
