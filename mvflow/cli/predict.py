"""`mvflow predict`: classifies new rows with a saved model, or flags the unusual ones."""

import sys
from argparse import Namespace

from mvflow.cli.writing import whole_file
from mvflow.errors import InputError
from mvflow.models.files import load_model
from mvflow.tables.write import write_csv

READING = ("sheet", "header", "separator", "decimal", "encoding", "layout", "samples")


def main(args: Namespace) -> int:
    if args.out and args.out.is_file():
        inputs = [path for path in (args.new, args.model, args.samples) if path and path.exists()]
        if any(args.out.samefile(path) for path in inputs):
            raise InputError(f"{args.out} is an input of this command. Choose another file with --out.")
        if not args.force:
            raise InputError(f"{args.out} exists. Choose another file, or replace it with --force.")
    model = load_model(args.model)
    options = {key: value for key, value in vars(args).items() if key in READING and value is not None}
    rows = model.classify_file(args.new, **options)
    if args.out:
        with whole_file(args.out) as draft:
            write_csv(rows, draft)
    else:
        write_csv(rows, sys.stdout.buffer)
        sys.stdout.flush()

    incomplete = int(rows["incomplete"].sum())
    done, lacking, regions = (
        ("Classified", "without a class", "every group's region")
        if model.rule
        else ("Checked", "unchecked", "the region of ordinary rows")
    )
    lines = [f"{done} {len(rows) - incomplete:,} of {len(rows):,} rows."]
    if incomplete:
        lines.append(f"Incomplete, and so {lacking}: {incomplete:,}.")
    if model.chance_outside is not None:
        lines.append(
            f"Outside {regions}: {rows['outside_all_regions'].sum():,}. "
            f"Up to {model.chance_outside * 100:g}% are expected by chance."
        )
    print(*lines, file=sys.stderr)
    return 0
