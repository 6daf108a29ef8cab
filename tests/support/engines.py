"""A local model's engine, and small questions for it."""

import numpy as np
from PIL import Image

from analysis.models.backend import Question
from analysis.models.local.backend import Local
from analysis.parameters import ModelParameters
from analysis.video.clip import Clip

ITEM = {"labels": ["A", "B"]}


def engine_for(model, **parameters):
    backend = Local(ModelParameters(model=model, **parameters))
    backend.load()
    return backend.engine


def clip(seed, count=4):
    """Noise, at frames 0, 45, 90, ... of a clip at 30 a second."""
    pixels = np.random.default_rng(seed).integers(0, 255, (count, 64, 96, 3), dtype=np.uint8)
    return Clip([Image.fromarray(frame) for frame in pixels], [1.5 * n for n in range(count)], 1.5 * count)


def question(prompt, about, max_tokens=6):
    return Question(ITEM, prompt, about, max_tokens)
