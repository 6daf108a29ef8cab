#!/bin/sh
# Remakes this folder from the three runs in the folder $1. See README.md.
set -eu
logs=${1:?Give the folder of the logs: make example LOGS=FOLDER}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
run() {
    notebook=$1
    shift
    papermill "notebooks/$notebook.ipynb" "$work/out.ipynb" --no-progress-bar -p runs_dir "$work/runs" "$@"
}

run actionlens -p out_dir "$work/run" -r model "GPT-5.2" -p predictions "$logs/gpt-5.2"
run actionlens -p out_dir "$work/run" -r model "Qwen3.5-27B" -p predictions "$logs/Qwen__Qwen3.5-27B"
run actionlens -p out_dir "$work/run" -r model "Gemini 3 Flash" -p predictions "$logs/gemini-3-flash-preview"
run compare -p out_dir "$work/compare" -p benchmark actionlens
run audit -p out_dir "$work/audit" -p benchmark actionlens -p predictions "$logs/gpt-5.2"

# Summaries only: the other files quote the questions.
cd "$work"
cp compare/metrics.csv compare/pairs.csv compare/tables/main.tex audit/tables/probes.tex \
    compare/figures/forest.png compare/figures/scores-by-diagnostic.png audit/figures/probes-by-diagnostic.png \
    "$OLDPWD/reports/example/"
