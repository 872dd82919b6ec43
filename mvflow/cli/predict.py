"""`mvflow predict`: classifies new rows with a saved rule."""

import sys
from argparse import Namespace

from mvflow.errors import InputError
from mvflow.models.files import load_model
from mvflow.tables.write import write_csv

READING = ("sheet", "header", "separator", "decimal", "encoding")


def main(args: Namespace) -> int:
    if args.out and args.out.is_file():
        if args.out.resolve() in (args.new.resolve(), args.model.resolve()):
            raise InputError(f"{args.out} is an input of this command. Choose another file with --out.")
        if not args.force:
            raise InputError(f"{args.out} exists. Choose another file, or replace it with --force.")
    model = load_model(args.model)
    options = {key: value for key, value in vars(args).items() if key in READING and value is not None}
    rows = model.classify_file(args.new, **options)
    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
    write_csv(rows, args.out or sys.stdout.buffer)
    sys.stdout.flush()

    incomplete = int(rows["incomplete"].sum())
    lines = [f"Classified {len(rows) - incomplete:,} of {len(rows):,} rows."]
    if incomplete:
        lines.append(f"Incomplete, and so without a class: {incomplete:,}.")
    if model.chance_outside is not None:
        lines.append(
            f"Outside every group's region: {rows['outside_all_regions'].sum():,}. "
            f"Up to {model.chance_outside * 100:g}% are expected by chance."
        )
    print(*lines, file=sys.stderr)
    return 0
