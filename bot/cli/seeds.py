"""Where the starter memories and sample diffs are."""

from pathlib import Path


def seeds() -> Path:
    """Inside the package when installed, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(folder for folder in (package / "seeds", package.parent / "seeds") if folder.is_dir())
