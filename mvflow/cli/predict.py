"""`mvflow predict`: classifies new rows with a saved rule."""

import os
import shutil
import sys
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

import mvflow
from mvflow.errors import InputError
from mvflow.tables.write import write_csv


def main(args: Namespace) -> int:
    if args.out and os.path.lexists(args.out):
        if args.out.resolve() in (args.new.resolve(), args.model.resolve()):
            raise InputError(f"{args.out} is an input of this command. Choose another file with --out.")
        if not args.force:
            raise InputError(f"{args.out} exists. Choose another file, or replace it with --force.")
    model = mvflow.load_model(args.model)
    classes = model.classify_file(args.new, sheet=args.sheet)

    if args.out:
        args.out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(
        dir=args.out and args.out.parent
    ) as folder:  # so that --out is never half written
        draft = Path(folder, "classes.csv")
        write_csv(classes, draft)
        if args.out:
            os.replace(draft, args.out)
        else:
            with draft.open("rb") as file:
                shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.flush()
    return 0
