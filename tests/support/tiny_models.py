"""Random models of each family, with real processors, small enough to run in a moment.

The tokenizer is home-made, and the chat templates are one-turn likenesses of the real ones. Only `smolvlm` needs a
download: it borrows the small real model's processor.
"""

import math
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
import transformers as hf
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from tests.support import SMALL_MODEL

_SIZES = {"num_attention_heads": 2, "initializer_range": 0.3}
_TEXT = _SIZES | {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_key_value_heads": 2}
_VISION = _SIZES | {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1}
_SQUARE_TOWER = _VISION | {"image_size": 56, "patch_size": 14}
_QWEN_TOWER = {"depth": 2, "hidden_size": 16, "intermediate_size": 32, "num_heads": 2, "out_hidden_size": 32}
_QWEN_TOWER |= {"initializer_range": 0.3}
_SQUARE = {"height": 56, "width": 56}
_SPLIT = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_CORPUS = (
    "Which option is the most accurate feedback on the person's performance in this video? Answer with the option "
    "letter only. What does the person do first, next?\n\nThe video is seconds long. A B C D E user assistant system "
    "model Frame\n\n\n\nA\n\nB\n\n\n"
)
_CHATML = {"eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
_USER, _ASSISTANT = "<|im_start|>user\n", "<|im_end|>\n<|im_start|>assistant\n"
_QWEN = ["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"]
_QWEN_MEDIA = [f"{_QWEN[0]}{pad}{_QWEN[1]}" for pad in _QWEN[2:]]
_THINK = ["<think>", "</think>"]
_GEMMA = {"bos_token": "<bos>", "eos_token": "<eos>", "pad_token": "<pad>"}
_SLIDING = {"head_dim": 16, "layer_types": ["sliding_attention", "full_attention"], "sliding_window": 16}


def _tokenizer(special, named, plain=(), add_bos=False):
    core = Tokenizer(models.BPE())
    split = pre_tokenizers.Split(Regex(_SPLIT), "isolated")
    core.pre_tokenizer = pre_tokenizers.Sequence([split, pre_tokenizers.ByteLevel(False, use_regex=False)])
    core.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    core.train_from_iterator(
        [_CORPUS] * 5, trainers.BpeTrainer(vocab_size=420, initial_alphabet=alphabet, show_progress=False)
    )
    core.add_special_tokens(list(dict.fromkeys([*special, *named.values()])))
    core.add_tokens(list(plain))
    if add_bos:
        bos = named["bos_token"]
        core.post_processor = processors.TemplateProcessing(f"{bos} $A", special_tokens=[(bos, core.token_to_id(bos))])
    usual = {name: token for name, token in named.items() if name in ("bos_token", "eos_token", "pad_token")}
    extra = {name: token for name, token in named.items() if name not in usual}
    return hf.PreTrainedTokenizerFast(
        tokenizer_object=core, **usual, **({"extra_special_tokens": extra} if extra else {})
    )


def _template(before, image, video, after, start="", text="part.text"):
    parts = f"{{% if part.type == 'image' %}}{{{{ {image!r} }}}}{{% elif part.type == 'video' %}}{{{{ {video!r} }}}}"
    return (
        f"{{{{ {start!r} }}}}"
        "{% if messages[0].role == 'system' %}{{ 'system: ' + messages[0].content[0].text + '\\n' }}{% endif %}"
        f"{{{{ {before!r} }}}}{{% for part in messages[-1].content %}}{parts}{{% else %}}{{{{ {text} }}}}"
        f"{{% endif %}}{{% endfor %}}{{{{ {after!r} }}}}"
    )


def _text(tokenizer, **more):
    ids = {f"{name}_token_id": getattr(tokenizer, f"{name}_token_id") for name in ("bos", "eos", "pad")}
    return _TEXT | ids | {"vocab_size": len(tokenizer) + 8} | more


def _rope(sections, **more):
    return {"rope_parameters": {"rope_type": "default", "rope_theta": 100.0, "mrope_section": sections} | more}


def _qwen():
    tokenizer = _tokenizer(["<|im_start|>", *_QWEN], _CHATML, _THINK)
    keys = ("vision_start_token_id", "vision_end_token_id", "image_token_id", "video_token_id")
    return tokenizer, dict(zip(keys, tokenizer.convert_tokens_to_ids(_QWEN), strict=True))


def _qwen2(processor, config, vision):
    tokenizer, ids = _qwen()
    size = {"shortest_edge": 3136, "longest_edge": 12845056}
    images, videos = hf.Qwen2VLImageProcessor(size=size), hf.Qwen2VLVideoProcessor(size=size)
    return (
        processor(images, tokenizer, videos, chat_template=_template(_USER, *_QWEN_MEDIA, _ASSISTANT)),
        config(text_config=_text(tokenizer, **_rope([2, 3, 3])), vision_config=vision, **ids),
    )


def qwen2_vl():
    vision = {"depth": 1, "embed_dim": 16, "hidden_size": 32, "num_heads": 2, "initializer_range": 0.3}
    return _qwen2(hf.Qwen2VLProcessor, hf.Qwen2VLConfig, vision)


def qwen2_5_vl():
    vision = _QWEN_TOWER | {"tokens_per_second": 2, "fullatt_block_indexes": [1]}
    return _qwen2(hf.Qwen2_5_VLProcessor, hf.Qwen2_5_VLConfig, vision)


def _qwen3(config, text, vision, ending=""):
    tokenizer, ids = _qwen()
    shared = {"patch_size": 16, "image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    images = hf.Qwen2VLImageProcessor(size={"shortest_edge": 65536, "longest_edge": 16777216}, **shared)
    videos = hf.Qwen3VLVideoProcessor(size={"shortest_edge": 4096, "longest_edge": 25165824}, **shared)
    template = _template(_USER, *_QWEN_MEDIA, _ASSISTANT) + ending
    vision = _QWEN_TOWER | {"num_position_embeddings": 64} | vision
    return (
        hf.Qwen3VLProcessor(images, tokenizer, videos, chat_template=template),
        config(text_config=_text(tokenizer, **text), vision_config=vision, **ids),
    )


_EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}


def qwen3_vl(config=hf.Qwen3VLConfig, **more):
    text = _rope([4, 2, 2], mrope_interleaved=True) | {"head_dim": 16} | more
    return _qwen3(config, text, {"deepstack_visual_indexes": [0]})


def qwen3_vl_moe():
    return qwen3_vl(hf.Qwen3VLMoeConfig, **_EXPERTS)


def qwen3_5(config=hf.Qwen3_5Config, **more):
    """Three linear-attention layers and a full one. As from 4B up, the template opens <think> unless told not to."""
    ending = (
        "{% if enable_thinking is defined and enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}"
        "{% else %}{{ '<think>\\n' }}{% endif %}"
    )
    text = _rope([2, 1, 1], mrope_interleaved=True, partial_rotary_factor=0.25)
    text |= {"head_dim": 32, "num_hidden_layers": 4, "linear_key_head_dim": 8, "linear_value_head_dim": 8}
    return _qwen3(config, text | {"linear_num_key_heads": 2, "linear_num_value_heads": 2} | more, {}, ending)


def qwen3_5_moe():
    return qwen3_5(hf.Qwen3_5MoeConfig, **_EXPERTS, shared_expert_intermediate_size=16)


def internvl(as_released=True):
    """As released, its video config has another size, mean and deviation than its tower."""
    named = {"start_image_token": "<img>", "end_image_token": "</img>", "context_image_token": "<IMG_CONTEXT>"}
    tokenizer = _tokenizer(["<|im_start|>"], _CHATML | named | {"video_token": "<video>"})
    right = {"size": _SQUARE, "image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
    videos = hf.InternVLVideoProcessor(**({"size": {"height": 42, "width": 42}} if as_released else right))
    template = _template(_USER, "<IMG_CONTEXT>\n", "<video>\n", _ASSISTANT)
    images = hf.GotOcr2ImageProcessor(**right)
    return hf.InternVLProcessor(
        images, tokenizer, videos, image_seq_length=4, chat_template=template
    ), hf.InternVLConfig(
        vision_config=_SQUARE_TOWER,
        text_config=_text(tokenizer, model_type="qwen2"),
        image_seq_length=4,
        image_token_id=tokenizer.context_image_token_id,
    )


def _llava():
    tokenizer = _tokenizer(["<|im_start|>"], _CHATML | {"image_token": "<image>", "video_token": "<video>"})
    ids = {"image_token_index": tokenizer.image_token_id, "video_token_index": tokenizer.video_token_id}
    return tokenizer, ids | {"image_grid_pinpoints": [[56 * a, 56 * b] for a in (1, 2) for b in (1, 2)]}


def llava_onevision():
    tokenizer, shared = _llava()
    images = hf.LlavaOnevisionImageProcessor(size=_SQUARE, image_grid_pinpoints=shared["image_grid_pinpoints"])
    template = _template("<|im_start|>user ", "<image>", "<video>", _ASSISTANT, text="'\\n' + part.text")
    videos = hf.LlavaOnevisionVideoProcessor(size=_SQUARE)
    vision = _SQUARE_TOWER | {"model_type": "siglip_vision_model", "vision_use_head": False}
    return (
        hf.LlavaOnevisionProcessor(images, tokenizer, videos, 16, "full", chat_template=template),
        hf.LlavaOnevisionConfig(vision_config=vision, text_config=_text(tokenizer, model_type="qwen2"), **shared),
    )


_CLIP_SIZES = {"size": {"shortest_edge": 56}, "crop_size": _SQUARE}
_CLIP_FEATURES = {"patch_size": 14, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
_CLIP_TOWER = _SQUARE_TOWER | {"model_type": "clip_vision_model", "num_hidden_layers": 2}


def llava_next_video():
    tokenizer, shared = _llava()
    images = hf.LlavaNextImageProcessor(**_CLIP_SIZES, image_grid_pinpoints=shared["image_grid_pinpoints"])
    template = _template("USER: ", "<image>\n", "<video>\n", " ASSISTANT:")
    videos = hf.LlavaNextVideoVideoProcessor(**_CLIP_SIZES)
    return (
        hf.LlavaNextVideoProcessor(videos, images, tokenizer, template, **_CLIP_FEATURES),
        hf.LlavaNextVideoConfig(vision_config=_CLIP_TOWER, text_config=_text(tokenizer, model_type="llama"), **shared),
    )


def llava(config=hf.LlavaConfig, **more):
    """Images only."""
    tokenizer, shared = _llava()
    template = _template("USER: ", "<image>\n", "", " ASSISTANT:")
    text = _text(tokenizer, model_type="llama")
    return (
        hf.LlavaProcessor(hf.CLIPImageProcessor(**_CLIP_SIZES), tokenizer, chat_template=template, **_CLIP_FEATURES),
        config(vision_config=_CLIP_TOWER, text_config=text, image_token_index=shared["image_token_index"], **more),
    )


def vipllava():
    """A family that the package's table does not hold."""
    return llava(hf.VipLlavaConfig, vision_feature_layers=[-1, -2])


def gemma3():
    named = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>", "image_token": "<image_soft_token>"}
    tokenizer = _tokenizer(["<start_of_turn>", "<end_of_turn>"], _GEMMA | named, add_bos=True)
    turns = ("<start_of_turn>user\n", "<start_of_image>", "", "<end_of_turn>\n<start_of_turn>model\n")
    template = _template(*turns, start="<bos>", text="part.text | trim")
    ids = {f"{name}_index": tokenizer.convert_tokens_to_ids(token) for name, token in named.items()}
    return hf.Gemma3Processor(hf.Gemma3ImageProcessor(size=_SQUARE), tokenizer, template, 4), hf.Gemma3Config(
        text_config=_text(tokenizer, **_SLIDING),
        vision_config=_SQUARE_TOWER | {"vision_use_head": False},
        mm_tokens_per_image=4,
        initializer_range=0.3,
        **ids,
    )


def gemma4():
    """Its later layers reuse the earlier ones' cache, and its marks of reasoning are special tokens."""
    named = {"boi_token": "<|image>", "eoi_token": "<image|>", "image_token": "<|image|>"}
    named |= {"boa_token": "<|audio>", "eoa_token": "<audio|>", "audio_token": "<|audio|>"}
    special = ["<|turn>", "<turn|>", "<|video|>", "<|think|>", "<|channel>", "<channel|>"]
    tokenizer = _tokenizer(special, _GEMMA | named, add_bos=True)
    turns = ("<|turn>user\n", "<|image|>", "<|video|>", "<turn|>\n<|turn>model\n")
    template = _template(*turns, start="<bos>", text="part.text | trim")
    template = template.replace("{% if", "{% if enable_thinking %}<|think|>{% endif %}{% if", 1)
    parts = (hf.Gemma4AudioFeatureExtractor(), hf.Gemma4ImageProcessor(max_soft_tokens=70), tokenizer)
    text = _text(tokenizer, **_SLIDING, global_head_dim=16, hidden_size_per_layer_input=8)
    text |= {"num_hidden_layers": 4, "layer_types": text["layer_types"] * 2, "num_kv_shared_layers": 2}
    text |= {"vocab_size_per_layer_input": text["vocab_size"], "use_bidirectional_attention": "vision"}
    ids = {f"{name}_id": tokenizer.convert_tokens_to_ids(token) for name, token in named.items() if name != "eoa_token"}
    return hf.Gemma4Processor(*parts, hf.Gemma4VideoProcessor(), template), hf.Gemma4Config(
        text_config=text,
        vision_config=_VISION | {"num_key_value_heads": 2, "head_dim": 8, "position_embedding_size": 256},
        video_token_id=tokenizer.convert_tokens_to_ids("<|video|>"),
        initializer_range=0.3,
        tie_word_embeddings=False,
        **ids,
    )


def _glm(name, config, **text):
    tokens = {"image_start": "<|begin_of_image|>", "image_end": "<|end_of_image|>", "image": "<|image|>"}
    tokens |= {"video_start": "<|begin_of_video|>", "video_end": "<|end_of_video|>", "video": "<|video|>"}
    ends = {"eos_token": "<|endoftext|>", "pad_token": "<|endoftext|>"}
    tokenizer = _tokenizer(["[gMASK]", "<sop>", "<|user|>", "<|assistant|>", *tokens.values()], ends, _THINK)
    media = [tokens[f"{kind}_start"] + tokens[kind] + tokens[f"{kind}_end"] for kind in ("image", "video")]
    template = _template("<|user|>\n", *media, "<|assistant|>\n", start="[gMASK]<sop>")
    processor, images, videos = (getattr(hf, f"{name}{kind}Processor") for kind in ("", "Image", "Video"))
    return processor(images(), tokenizer, videos(), chat_template=template), config(
        text_config=_text(tokenizer, **_rope([2, 1, 1], partial_rotary_factor=0.5), **text),
        vision_config=_QWEN_TOWER | {"depth": 1, "image_size": 56},
        **{f"{key}_token_id": tokenizer.convert_tokens_to_ids(token) for key, token in tokens.items()},
    )


def glm4v():
    return _glm("Glm4v", hf.Glm4vConfig)


def glm4v_moe():
    experts = {"n_routed_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16, "head_dim": 16}
    return _glm("Glm4v", hf.Glm4vMoeConfig, **experts)


def glm46v():
    return _glm("Glm46V", hf.Glm46VConfig)


def smolvlm():
    processor = hf.AutoProcessor.from_pretrained(SMALL_MODEL, max_image_size={"longest_edge": 64}, image_seq_len=4)
    return processor, hf.SmolVLMConfig(
        text_config=_TEXT | {"model_type": "llama", "vocab_size": 49300},
        vision_config=_VISION | {"image_size": 64, "patch_size": 16},
        scale_factor=2,
        image_token_id=49190,
        pad_token_id=2,
    )


def save(family, folder="model", seed=0, **options):
    """Write a model of the family that has this `model_type`, and return its folder."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, content in _files(family, seed, **options).items():
        Path(folder, name).write_bytes(content)
    return str(folder)


@cache
def _files(family, seed, **options):
    processor, config = globals()[family](**options)
    torch.manual_seed(seed)
    model = hf.AutoModelForImageTextToText.from_config(config)
    if family == "gemma3":  # It starts as zeros, which would hide the frames.
        torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight, std=0.3)
    with TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        processor.save_pretrained(folder)
        return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def save_reciter(family, chain, folder="model", rival=None):
    """A model that says the tokens of `chain` in order, whatever it is asked. A token said before starts a loop.

    All layers are zero, so each token decides the next. `rival` is (after, token): at that place it is a third as
    likely as the chain's own.
    """
    save(family, folder)
    model, tokenizer = hf.AutoModelForImageTextToText.from_pretrained(folder), hf.AutoTokenizer.from_pretrained(folder)
    [ids, rival] = (
        [tokenizer.encode(t, add_special_tokens=False)[0] for t in ts] for ts in (["\n", *chain], rival or ())
    )
    axis = {token: place for place, token in enumerate(dict.fromkeys(ids))}
    scale = _TEXT["hidden_size"] ** -0.5  # Undoes the last normalisation.
    with torch.no_grad():
        for name, weights in model.named_parameters():
            if "norm" not in name:
                weights.zero_()
        for token, following in zip(ids, ids[1:], strict=False):
            model.get_input_embeddings().weight[token, axis[token]] = 1
            model.get_output_embeddings().weight[following, axis[token]] = 30 * scale
        if rival:
            model.get_output_embeddings().weight[rival[1], axis[rival[0]]] = (30 - math.log(3)) * scale
    model.save_pretrained(folder)
    return folder


def count_encodings(model):
    """A list that grows by one each time the model's vision tower runs."""
    names = ("vision_model", "visual", "vision_tower")
    tower = next(module for name, module in model.named_modules() if name.endswith(names))
    calls = []
    tower.register_forward_hook(lambda *_: calls.append(1))
    return calls
