import contextlib
import sys
import tempfile

from tests.speed import calibration, decoding, inference, pages, peer, scoring, studies

MEASURES = (
    decoding.decode,
    decoding.parts,
    decoding.episodes,
    inference.local,
    inference.hosted,
    inference.memory,
    inference.encodings,
    peer.peer_local,
    peer.peer_hosted,
    scoring.bootstrap,
    scoring.notebook,
    scoring.captions,
    scoring.imports,
    scoring.judge,
    studies.studies,
    pages.pages,
    pages.viewer,
    calibration.calibration,
    calibration.seeds,
    calibration.tagger,
)

names = [measure.__name__ for measure in MEASURES]
if unknown := set(sys.argv[1:]) - set(names):
    sys.exit(f"There is no measure {', '.join(unknown)}. Choose from: {', '.join(names)}.")
for measure in MEASURES:
    if measure.__name__ in (sys.argv[1:] or names):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            measure()
