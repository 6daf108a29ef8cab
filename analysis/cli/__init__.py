"""The `analysis` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

import analysis
from analysis.core.errors import InputError
from analysis.core.workspace import workspace
from analysis.video import qevd


def _init(arguments: argparse.Namespace) -> int:
    from analysis.cli.notebooks import lay_out

    for line in lay_out(arguments.folder, arguments.update):
        print(line)
    print(f"In {arguments.folder}, try: papermill notebooks/fitaqa.ipynb out.ipynb -p data demo")
    return 0


def _runs(arguments: argparse.Namespace) -> int:
    table = analysis.list_runs(arguments.runs_dir)
    print(table.to_string(index=False) if len(table) else "No stored runs.")
    return 0


def _merge(arguments: argparse.Namespace) -> int:
    from analysis.parameters import Group
    from analysis.runs.merging import merge

    merged = merge(arguments.folder.expanduser(), Group.checked({"runs_dir": arguments.runs_dir}).store)
    print(*merged.done, *(f"Conflict in {conflict}" for conflict in merged.conflicts), sep="\n")
    return int(bool(merged.conflicts))


def _videos(arguments: argparse.Namespace) -> int:
    from analysis.video.locate import STATES

    data = analysis.load(
        arguments.benchmark, data=arguments.data, video_root=arguments.video_root, runs_dir=arguments.runs_dir
    )
    videos = data.videos(search=True)
    if videos.empty:
        raise InputError(f"{data.title} names no videos. Give its table a column `video`.")
    sources = data.items.drop_duplicates("video").set_index("video").get("source", "all")
    videos.insert(0, "source", sources)
    counts = (
        videos.groupby(["source", "state"]).size().unstack(fill_value=0).reindex(columns=list(STATES), fill_value=0)
    )
    mark = " (synthetic)" if data.synthetic else ""
    print(f"Videos under {data.video_root}{mark}\n{counts.rename_axis(columns=None)}")
    for state in STATES[1:]:
        rows = videos[videos["state"] == state]
        for video, path in rows["path"].head(5).items():
            print(f"{state}: {video} is {path}" if state == "renamed" else f"{state}: {video}")
        if len(rows) > 5:
            print(f"{state}: {len(rows) - 5:,} more; --csv FILE lists all")
    if arguments.csv:
        from analysis.report.tables import write_csv

        write_csv(videos.reset_index(names="video"), arguments.csv)
    return int(not videos["state"].isin(STATES[:2]).all())


def _annotated_clips(arguments: argparse.Namespace) -> dict[str, float]:
    """FitAQA's long clips, each with the end of its last interval. `--first-index` needs no download."""
    nearby = (arguments.output_root.absolute().parent, workspace() / "data" / "fitaqa")
    data = arguments.data or next((folder for folder in nearby if (folder / "data/temporal_grounding").is_dir()), None)
    if data is None and arguments.first_index is not None:
        return {}
    try:
        items = analysis.load("fitaqa", data=data, tasks="temporal_grounding").items
    except InputError as error:
        raise InputError(
            f"The clips' numbering comes from FitAQA's annotations, so give --data the release's folder. {error}"
        ) from None
    ends = items["gold"].map(lambda intervals: max(end for _, end in intervals))
    return dict(ends.groupby(items["video"]).max())


def _cut_qevd(arguments: argparse.Namespace) -> int:
    if arguments.workers < 1:
        raise InputError("--workers must be 1 or more.")
    outcome = qevd.cut(
        arguments.input_root,
        arguments.output_root,
        arguments.splits,
        annotated=_annotated_clips(arguments),
        first_index=arguments.first_index,
        workers=arguments.workers,
        dry_run=arguments.dry_run,
        overwrite=arguments.overwrite,
    )
    print(f"{len(outcome.segments):,} clips planned, {outcome.written:,} written, under {arguments.output_root}")
    for fault in outcome.broken:
        print(f"Broken workout in {fault}", file=sys.stderr)
    return int(bool(outcome.broken))


def _sweep(arguments: argparse.Namespace) -> int:
    from analysis.cli.sweep import sweep

    models, names = (
        [name for word in words for name in word.split(",") if name]
        for words in (arguments.models, arguments.benchmarks)
    )
    failures = sweep(models, names, dict(arguments.parameter))
    for failure in failures:
        print(f"Failed: {failure}", file=sys.stderr)
    return int(bool(failures))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="analysis", description="What the notebooks need around them.")
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("init", help="lay out a workspace with the notebooks")
    command.add_argument("folder", type=Path, nargs="?", default=Path())
    command.add_argument("--update", action="store_true", help="replace older notebooks, and set edited ones aside")
    command.set_defaults(run=_init)

    command = commands.add_parser("runs", help="list the stored runs")
    command.add_argument("--runs-dir")
    command.set_defaults(run=_runs)

    command = commands.add_parser("merge", help="join another store into this one, and list conflicts")
    command.add_argument("folder", type=Path, help="the other store")
    command.add_argument("--runs-dir")
    command.set_defaults(run=_merge)

    command = commands.add_parser("videos", help="report which videos are found, renamed, wrong or missing")
    command.add_argument("benchmark", nargs="?", default="fitaqa", help="a name, or a table's path")
    command.add_argument("--data", help="the release's folder, or demo")
    command.add_argument("--video-root")
    command.add_argument("--runs-dir", help="where checksums are cached")
    command.add_argument("--csv", type=Path, help="write every video's state to this file")
    command.set_defaults(run=_videos)

    command = commands.add_parser("cut-qevd", help="cut QEVD-FIT-COACH workouts into FitAQA's clips")
    command.add_argument("--input-root", type=Path, required=True)
    command.add_argument("--output-root", type=Path, required=True)
    command.add_argument("--splits", nargs="+", default=qevd.SPLITS)
    command.add_argument("--dry-run", action="store_true", help="write segments.jsonl, and no clips")
    command.add_argument("--overwrite", action="store_true", help="replace the clips that exist")
    command.add_argument("--data", help="FitAQA's release, whose annotations settle the clips' numbering")
    command.add_argument("--first-index", type=int, choices=(0, 1), help="the numbering, where they do not settle it")
    command.add_argument("--workers", type=int, default=os.cpu_count() or 1)
    command.set_defaults(run=_cut_qevd)

    command = commands.add_parser("sweep", help="run models over benchmarks, then compare them")
    command.add_argument("--models", nargs="+", required=True)
    command.add_argument("--benchmarks", nargs="+", required=True, help="names, or tables' paths")
    command.add_argument("-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"))
    command.set_defaults(run=_sweep)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = _parser().parse_args(argv)
    try:
        return int(arguments.run(arguments))
    except (InputError, OSError) as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        return 2
