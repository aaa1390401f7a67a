"""Prints file-level precision and recall for each kind of leak, beside the installed peers.

    python benchmarks/accuracy.py FOLDER LABELS.csv [--peers BIN_FOLDER] [--disagreements]

The label file has the columns `file`, `preprocess` and `overlap`, with 0 or 1. Labelled files that
are not in the folder are left out, so one label file serves any subset.
"""

import argparse
import csv
from pathlib import Path

from peers import PEERS, SPLITAUDIT

KINDS = ("preprocess", "overlap")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--peers", type=Path, help="where the peers are installed; default: PATH")
    parser.add_argument("--disagreements", action="store_true", help="list splitaudit's")
    options = parser.parse_args()
    with options.labels.open(newline="", encoding="utf-8-sig") as file:
        labels = [row for row in csv.DictReader(file) if (options.folder / row["file"]).is_file()]
    labelled = {row["file"] for row in labels}
    print(f"{len(labelled)} files\n{'tool':<14}{'kind':<12}precision  recall  extra  missed")
    for tool in (SPLITAUDIT, *PEERS):
        findings = tool.run(options.folder, options.peers)
        if findings is None:
            print(f"{tool.name:<14}not installed")
            continue
        for kind in KINDS:
            wanted = {row["file"] for row in labels if row[kind] == "1"}
            found = labelled & {
                Path(path).as_posix() for path, rule in findings if rule in getattr(tool, kind)
            }
            right, extra, missed = len(found & wanted), found - wanted, wanted - found
            precision = f"{right / len(found):.2f}" if found else "-"
            recall = f"{right / len(wanted):.2f}" if wanted else "-"
            print(
                f"{tool.name:<14}{kind:<12}{precision:>9}{recall:>8}{len(extra):>7}{len(missed):>8}"
            )
            if options.disagreements and tool is SPLITAUDIT:
                print("  extra:", *sorted(extra), "\n  missed:", *sorted(missed))


if __name__ == "__main__":
    main()
