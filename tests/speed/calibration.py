"""Whether intervals and tests keep their promises, on a seeded grid of simulated studies. See docs/statistics.md."""

from itertools import product

import numpy as np

from tests.speed import result
from tests.support import SHARED, simulation

STUDIES = 2000


def calibration():
    _coverage()
    _gaps()
    _macro_means()


def _coverage():
    for clusters, correlation, accuracy in product((8, 20, 64, 200), (0, 0.1, 0.3), (0.6, 0.9, 0.95, 0.98)):
        covered = simulation.coverage(STUDIES, clusters, accuracy, correlation)
        detail = f"{clusters} clusters, correlation {correlation}, accuracy {accuracy:.0%}"
        result("Intervals that cover the truth, %", detail, covered, 93)


def _gaps():
    noise = ((0.5, 0), (0.5, 0.3), (0.9, 0.3))
    for takes, (accuracy, correlation), within in product((3, 5, 10, 30), noise, (None, "activity")):
        rejected = simulation.gap_rejections(STUDIES, takes, accuracy, correlation, within)
        kind = "adjusted" if within else "raw"
        detail = f"{kind}, {takes} GE takes of 60, correlation {correlation}, accuracy {accuracy:.0%}"
        result("False GE/TIPS gaps, %", detail, rejected, 7, at_most=True)


def _macro_means():
    # The full size takes longer than all other cells together, so it has only one.
    cells = [(300, False, 0), (300, True, 0.3), (1000, False, 0), (1000, True, 0.3), (None, False, 0)]
    for limit, skewed, correlation in cells:
        units = simulation.fitaqa_questions(limit, skewed)
        rejected, excluded, covered = simulation.macro_rates(STUDIES, units, correlation)
        detail = f"limit {limit}, {units['question'].nunique()} questions, correlation {correlation}"
        result("False question-macro differences, %", f"{detail}; {excluded:.2f} by the interval", rejected, 6.5, True)
        result("Question-macro intervals that cover the truth, %", detail, covered, 93)


def seeds():
    for count in (2, 3, 5):
        for seed_sd in (0, 0.1, 0.3):  # About 0, 2 and 6 points.
            found, covered = simulation.seed_rates(2000, count, seed_sd)
            result(
                f"Equal methods told apart, {count} seeds with SD {seed_sd}",
                f"{covered:.1f}% covered",
                found,
                6.5,
                True,
            )
        power = simulation.seed_rates(500, count, 0.1, gain=0.26)[0]
        result(f"A gain of 5 points found, {count} seeds with SD 0.1", "500 studies", power)
    for name in ("hans", "mnli") if (SHARED / "data").is_dir() else ():
        runs, cluster = simulation.bert_seeds(SHARED / "data", name)
        for count in (2, 3, 5):
            p = [simulation.seeds_test(runs[a], runs[b], cluster)[1]["p"] for a, b in simulation.splits(count)]
            result(
                f"Splits of {name} told apart, {count} seeds",
                f"{len(p)} splits",
                100 * np.mean(np.less(p, 0.05)),
                8,
                True,
            )


def tagger():
    for wrong_share in (1 / 3, 0.05):
        covered, width, alone = simulation.tagger_rates(1000, wrong_share)
        detail = f"up to {covered.max():.1f}; {width:.1f} points wide, against {alone:.1f} from people's tags alone"
        result(f"The least coverage of a category, with {wrong_share:.0%} wrong tags", detail, covered.min(), 93)
