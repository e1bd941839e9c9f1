import argparse
from pathlib import Path

from docflow import decode


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("command")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--out", type=Path)
    parser.add_argument("--strategy", default="auto")
    args = parser.parse_args()
    for file in args.files:
        print(file, decode(file, args.out, strategy=args.strategy).status)
