"""Stick figures, and the files that hold them."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

import av
from PIL import Image, ImageDraw

from analysis.video.encode import write_clip

WIDTH, HEIGHT, FLOOR, RATE = 256, 192, 172, 6
Point = tuple[float, float]


@dataclass(frozen=True)
class Pose:
    """Seen from the side. Angles are in degrees from standing straight with the arms hanging."""

    knees: float = 0
    lean: float = 0
    arms: float = 0
    head: float = 0
    height: float = 0  # Pixels above the floor.


def swing(phase: float) -> float:
    """0 at the start and end of a repetition, and 1 in its middle."""
    return math.sin(math.pi * phase) ** 2


def canvas(scene: int) -> Image.Image:
    """An empty frame, in a colour that differs from scene to scene."""
    return _backdrop(scene).copy()


@lru_cache(maxsize=1)  # A clip's frames share one, and writing its label takes longer than drawing the figure.
def _backdrop(scene: int) -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), (225 + scene * 7 % 25, 228 + scene * 11 % 22, 226 + scene * 13 % 27))
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, FLOOR, WIDTH, HEIGHT), fill=(178, 160, 134))
    draw.text((4, FLOOR + 4), f"synthetic {scene}", fill=(70, 60, 50))
    return image


def figure(
    image: Image.Image, pose: Pose, x: float = WIDTH / 2, facing: int = 1, box: str | None = None
) -> Image.Image:
    """`image` with a stick figure in `pose`, and a box of that colour around it if `box` is given."""

    def step(start: Point, length: float, angle: float) -> Point:
        """`length` from `start`, at `angle` forward of straight up."""
        turn = math.radians(angle)
        return start[0] + facing * length * math.sin(turn), start[1] - length * math.cos(turn)

    foot = (x, FLOOR - pose.height)
    knee = step(foot, 30, pose.knees * 0.4)
    hip = step(knee, 30, -pose.knees)
    neck = step(hip, 42, pose.lean)
    head = step(neck, 11, pose.lean + pose.head)
    draw, ink = ImageDraw.Draw(image), (35, 45, 70)
    draw.line([step(foot, 11, 90), foot, knee, hip, neck], fill=ink, width=5, joint="curve")
    draw.line([neck, step(neck, 38, 172 - pose.arms)], fill=(200, 90, 40), width=5)
    draw.circle(head, 9, fill=ink)
    draw.line([head, step(head, 14, pose.lean + pose.head + 90)], fill=ink, width=3)  # The nose shows the gaze.
    if box:
        draw.rectangle((x - 48, 14, x + 48, FLOOR + 2), outline=box, width=3)
    return image


def save_clip(path: Path, frames: Iterable[Image.Image]) -> None:
    """Write frames as a video file."""
    write_clip(path, map(av.VideoFrame.from_image, frames), Fraction(RATE))


def save_json_lines(path: Path, records: Iterable[dict[str, Any]]) -> None:
    """Write a record a line, making the folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
