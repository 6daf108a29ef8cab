import pandas as pd

from analysis.cli import main
from analysis.core import files
from tests.support import demo_copy


def test_the_command_reports_each_source_and_hashes_each_file_once(monkeypatch, capsys):
    videos = demo_copy("fitaqa") / "videos"
    command = ["videos", "fitaqa", "--data", str(videos.parent), "--csv", "videos.csv"]
    source, hashed = videos / "QEVD-FIT-300k", []
    (source / "demo_0000.mp4").rename("swap")  # Two names point to each other's video, as between QEVD's releases.
    (source / "demo_0004.mp4").rename(source / "demo_0000.mp4")
    (videos.parent.parent / "swap").rename(source / "demo_0004.mp4")
    (source / "demo_0008.mp4").write_bytes(b"another video")
    (source / "demo_0012.mp4").unlink()

    def sha256(path):
        hashed.append(path)
        return files.sha256(path)

    monkeypatch.setattr("analysis.video.locate.sha256", sha256)
    assert main(command) == main(command) == 1
    assert len(hashed) == len(set(hashed)) == len(list(videos.rglob("*.mp4")))
    table = pd.read_csv("videos.csv").set_index("video")
    counts = table.groupby("source")["state"].value_counts()
    assert counts["QEVD-FIT-300k"].to_dict() == {"found": 5, "renamed": 2, "wrong checksum": 1, "missing": 1}
    assert counts["UCF101"].to_dict() == {"found": 9}
    assert table.at["QEVD-FIT-300k/demo_0000.mp4", "path"].endswith("demo_0004.mp4")
    assert "missing: QEVD-FIT-300k/demo_0012.mp4" in capsys.readouterr().out


def test_a_complete_set_exits_with_zero():
    assert main(["videos", "--data", "demo"]) == 0
