"""./dev bench [NAME] [ARGS] calls main(ARGS) in NAME.py of this folder; by default, compare.py."""

import importlib
import signal
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(argv: list[str]) -> int:
    name, *arguments = argv if argv and not argv[0].startswith("-") else ["compare", *argv]
    names = sorted({file.stem for file in HERE.glob("*.py")} - {"main"})
    if name not in names:
        print(f"bench: there is no {name}; choose one of {', '.join(names)}", file=sys.stderr)
        return 2
    sys.path.append(str(HERE.parent / "system"))  # for the harness
    # As an exception, either signal lets a benchmark stop the servers that it started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return int(importlib.import_module(name).main(arguments))
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
