import numpy as np
import pytest

from analysis.stats import probes


def test_central_is_mean_jaccard_on_words_and_pairs():
    # {a, b, a b} and {a, c, a c} share 1 of 5, and neither shares anything with {d}.
    [merits] = probes.central([["a b", "a c", "d"]])
    assert merits == pytest.approx([0.1, 0.1, 0])
    assert probes.credit([merits, merits], [0, 2]).tolist() == [0.5, 0]


def test_longest():
    assert probes.credit(probes.longest([["a", "abc", "ab"]] * 2), [1, 2]).tolist() == [1, 0]


@pytest.mark.parametrize(("word", "expected"), [(lambda video: "cue", 1), (lambda video: f"v{video:02d}", 0.5)])
def test_the_learned_probe_finds_a_shared_cue_and_cannot_memorise_a_video(word, expected):
    videos = np.repeat(range(20), 10)
    options = [
        [word(video), f"w{video:02d}"] if expected < 1 else [word(video), f"w{n % 97:02d}"]
        for n, video in enumerate(videos)
    ]
    merits = probes.learned(options, [0] * 200, list(map(str, videos)), ["one"] * 200, seed=0)
    assert probes.credit(merits, [0] * 200).mean() == expected
