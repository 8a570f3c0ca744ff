"""Where the checkout and the program under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def binary() -> Path:
    """TILLMARK_BIN names another build, such as build-asan/tillmark."""
    return Path(os.environ.get("TILLMARK_BIN", ROOT / "build" / "tillmark")).absolute()
