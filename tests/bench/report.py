"""Prints the saved results as Markdown or JSON, and draws their chart. It runs nothing."""

import argparse
import json
from pathlib import Path

from rig import render, results
from rig.tools import say


def show(rows: list[results.Row], form: str) -> None:
    summary = results.summarise(rows)
    print(json.dumps(summary, indent=2) if form == "json" else render.markdown(summary))


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="./dev bench report",
        description=__doc__,
        epilog="Example: ./dev bench report --chart docs/performance.svg",
    )
    parser.add_argument("--dir", type=Path, default=results.DEFAULT_DIRECTORY)
    parser.add_argument("--format", choices=("table", "json"), default="table")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="write an SVG chart there")
    options = parser.parse_args(argv)
    if not (options.dir / "results.jsonl").exists():
        say(f"{options.dir} holds no results; run ./dev bench first")
        return 2
    rows = results.latest(options.dir)
    show(rows, options.format)
    if options.chart:
        options.chart.write_text(render.chart(results.summarise(rows)))
    return 0
