"""The `mvflow` command."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from mvflow import MvflowError, __version__
from mvflow.stages import report
from mvflow.stages.catalog import STAGES
from mvflow.tables.spelling import inert

LAYOUTS = ("rows", "columns")
EXAMPLES = {
    "run": """\
  mvflow run iris.csv --group Species              everything, into results/iris/
  mvflow run iris.csv pca --set pca.scale=false    one stage, with one setting changed
  mvflow run config.yaml --dry-run                 list the jobs that would run
  mvflow run config.yaml -- --sdm conda            pass options on to Snakemake""",
    "init": """\
  mvflow init iris.csv --group Species             write config.yaml, to edit and run""",
    "predict": """\
  mvflow predict results/iris/discriminant/models/lda.json new.csv --out classes.csv""",
}


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    split = argv.index("--") if argv[:1] == ["run"] and "--" in argv else len(argv)
    parser, commands = _parsers()
    if not argv or argv[0] not in commands:
        parser.parse_args(argv or ["--help"])  # prints the help, the version or the mistake, and exits
    # Intermixed, so that targets may follow options.
    args = commands[argv[0]].parse_intermixed_args(argv[1:split])
    args.snakemake = argv[split + 1 :]
    try:
        return import_module(f"mvflow.cli.{argv[0]}").main(args)
    except BrokenPipeError:  # as in `mvflow predict ... | head`
        sys.stdout = None
        return 141
    except (MvflowError, OSError) as error:
        print(inert(f"Error: {error}"), file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    parser = argparse.ArgumentParser(
        prog="mvflow",
        description="Multivariate analysis that stays right when the data have outliers.",
        epilog="\n".join(["examples:", *EXAMPLES.values()]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"mvflow {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name,
            help=purpose,
            description=f"{purpose[0].upper()}{purpose[1:]}.",
            epilog=f"examples:\n{EXAMPLES[name]}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    run = command("run", "analyse a table, or every analysis of a config")
    stages = [f"  {stage.name:<14}{stage.purpose}" for stage in (*STAGES.values(), report.STAGE)]
    run.epilog = "\n".join(["stages:", *stages, "", run.epilog or ""])
    run.add_argument("source", metavar="DATA|CONFIG.yaml", type=Path, help="a table or a config")
    run.add_argument("targets", metavar="TARGET", nargs="*", default=[], help="all (the default), or a stage")
    run.add_argument("--out", metavar="DIR", type=Path, help="the results folder (default: results)")
    run.add_argument("--replace", action="store_true", help="replace the results of another table of the same name")
    run.add_argument("-c", "--cores", metavar="N", type=int, help="the cores to use (default: all)")
    run.add_argument("-n", "--dry-run", action="store_true", help="list the jobs that would run")
    run.add_argument("-v", "--verbose", action="store_true", help="show Snakemake's own output")
    _add_settings(run)

    init = command("init", "write a commented config for a table")
    init.add_argument("source", metavar="DATA", type=Path, help="the table")
    init.add_argument("--out", metavar="FILE", type=Path, help="the config (default: config.yaml)")
    _add_settings(init)

    predict = command("predict", "classify new rows with a saved model, and flag unusual ones")
    predict.add_argument("model", metavar="MODEL.json", type=Path, help="a file from a models/ folder")
    predict.add_argument("new", metavar="NEW", type=Path, help="a table with the model's variables")
    predict.add_argument("--out", metavar="FILE", type=Path, help="a CSV file (default: standard output)")
    predict.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    predict.add_argument("--header", metavar="N", type=int, help="the line of the column names")
    predict.add_argument("--separator", metavar="CHAR", help="one character, tab or space")
    predict.add_argument("--decimal", choices=[".", ","], metavar="CHAR", help="the decimal mark")
    predict.add_argument("--encoding", metavar="NAME", help="the encoding of a text file, such as cp1251")
    predict.add_argument("--layout", choices=LAYOUTS, help="whether each case is a row or a column")
    predict.add_argument("--samples", metavar="FILE", type=Path, help="a second table, joined by ID, with categories")
    predict.add_argument("--force", action="store_true", help="replace FILE if it exists")
    return parser, commands.choices


def _add_settings(parser: argparse.ArgumentParser) -> None:
    settings = parser.add_argument_group("settings (`mvflow init` lists them all)")
    settings.add_argument("--group", metavar="COL", help="the column of group labels")
    settings.add_argument("--id", metavar="COL", help="the column that identifies rows")
    settings.add_argument("--block", metavar="COL", help="a column whose rows stay together in validation")
    for name, metavar, purpose in [
        ("variables", "COL", "the columns to analyse"),
        ("categories", "COL", "columns that enter the rules as categories"),
        ("exclude", "COL", "columns to leave out"),
        ("missing", "CODE", "codes that stand for a missing value"),
    ]:
        settings.add_argument(f"--{name}", metavar=metavar, nargs="+", action="extend", help=purpose)
    settings.add_argument("--gaps", choices=["drop", "impute"], help="what becomes of a row with a gap")
    settings.add_argument("--layout", choices=LAYOUTS, help="whether each case is a row or a column")
    settings.add_argument("--samples", metavar="FILE", help="a second table, joined by ID, that describes the cases")
    settings.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook")
    settings.add_argument("--new-data", metavar="FILE", help="new rows to classify, or without --group to check")
    settings.add_argument("--seed", metavar="N", help="seeds the folds and simulations")
    settings.add_argument(
        "--set",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="any setting, as in pca.scale=false or 'cca.x=[a, b]'; repeatable",
    )
