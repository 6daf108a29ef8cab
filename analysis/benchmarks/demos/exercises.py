"""Exercises whose faults are drawn exactly as their words describe them."""

from collections.abc import Collection
from typing import NamedTuple

from analysis.benchmarks.demos.drawing import Pose, swing


class Aspect(NamedTuple):
    """One point of an exercise's form, described as done well and as done badly."""

    subject: str
    good: str
    bad: str
    never: str  # A description that no clip fits.
    form_errors: tuple[str, ...]


ASPECTS = {
    "depth": Aspect(
        "the depth of the movement",
        "The thighs come down level with the floor",
        "The knees bend only a little",
        "The figure sits on the floor",
        ("Insufficient Range of Motion", "Insufficient Knee Flexion"),
    ),
    "torso": Aspect(
        "the torso",
        "The torso stays close to upright",
        "The torso tips far forward",
        "The torso leans far back",
        ("Excessive Hip Flexion",),
    ),
    "reach": Aspect(
        "the height of the arms",
        "The arms rise above the head",
        "The arms stop below the shoulders",
        "The arms stay behind the back",
        ("Insufficient Shoulder Flexion", "Insufficient Range of Motion"),
    ),
    "head": Aspect(
        "the head",
        "The head stays level",
        "The head tips back toward the ceiling",
        "The head hangs down to the chest",
        ("Excessive Cervical Extension",),
    ),
    "flight": Aspect(
        "the feet",
        "The feet leave the floor",
        "The feet stay on the floor",
        "The feet slide sideways",
        ("Missing Movement Phase",),
    ),
    "sway": Aspect(
        "the steadiness of the trunk",
        "The trunk is steady",
        "The trunk rocks back and forth",
        "The trunk turns a full circle",
        ("Trunk Instability",),
    ),
}
EXERCISES = {"squat": ("depth", "torso"), "arm raise": ("reach", "head"), "jump": ("flight", "sway")}


def pose(exercise: str, faults: Collection[str], phase: float) -> Pose:
    """The figure at `phase` (0 to 1) of one repetition."""
    amount = swing(phase)
    if exercise == "squat":
        knees, lean = 30 if "depth" in faults else 90, 70 if "torso" in faults else 12
        return Pose(knees=knees * amount, lean=lean * amount, arms=80 * amount)
    if exercise == "arm raise":
        return Pose(arms=(55 if "reach" in faults else 160) * amount, head=-60 * amount * ("head" in faults))
    sway = (50 * amount - 25) * ("sway" in faults)
    return Pose(knees=35 * (1 - amount), lean=sway, arms=120 * amount, height=28 * amount * ("flight" not in faults))
