#!/bin/sh
# Remakes this folder from the three runs in the folder $1. It needs pdflatex and pdftoppm. See README.md.
set -eu
logs=$(cd "${1:?Give the folder of the logs: make example LOGS=FOLDER}" && pwd)
root=$PWD
example=$root/reports/example
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cd "$work"
ln -s "$logs" logs
papermill "$root/notebooks/paper.ipynb" out.ipynb --no-progress-bar -p study "$example/study.yml"

cd reports/paper
export SOURCE_DATE_EPOCH=0  # So that the same study gives the same PDF.
pdflatex -halt-on-error results >/dev/null
pdflatex -halt-on-error results >/dev/null

# The benchmark's table alone, as a picture for the README.
cat >picture.tex <<'TEX'
\documentclass{article}
\usepackage[paperwidth=6.9in,paperheight=4.6in,margin=0.1in]{geometry}
\usepackage{booktabs,xcolor}
\pagestyle{empty}
\begin{document}\input{tables/actionlens.tex}\end{document}
TEX
pdflatex -halt-on-error picture >/dev/null
pdftoppm -r 160 -png -singlefile picture.pdf table

rm -rf "$example/tables" "$example/figures"
cp -r results.tex section.tex results.pdf numbers.tex references.bib metrics.csv pairs.csv table.png tables figures "$example/"
