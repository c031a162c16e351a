"""Keeps outputs from landing on an input or on one another."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from logitreport.errors import OutputError


def _identity(path: Path) -> Path:
    """Case is folded, as on Windows and macOS, so that a build works wherever it is checked out."""
    return Path(os.path.realpath(path).casefold())


def check_targets(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """An input may be a folder, of templates or of data files, which protects all that is in it."""
    protected = {_identity(path): path for path in inputs}
    seen: dict[Path, Path] = {}
    for path in targets:
        target = _identity(path)
        if target in protected:
            raise OutputError(
                f'"{path}" is an input and would be overwritten. Choose another path.'
            )
        if folder := next((protected[p] for p in target.parents if p in protected), None):
            raise OutputError(f'"{path}" is inside the input "{folder}". Choose another path.')
        if target in seen:
            raise OutputError(f'Two outputs would be written to "{path}". Rename one.')
        if os.path.isdir(path):  # noqa: PTH112 - Path's can raise
            raise OutputError(f'"{path}" is a folder. Give the path of a file.')
        seen[target] = path
    for target, path in seen.items():
        if outer := next((seen[p] for p in target.parents if p in seen), None):
            raise OutputError(f'"{path}" would be inside the output "{outer}". Rename one.')


def gathered(outputs: Iterable[Mapping[Path, bytes]], inputs: Iterable[Path]) -> dict[Path, bytes]:
    """The files of all outputs, now that their figures are known too."""
    files = [item for output in outputs for item in output.items()]
    check_targets((path for path, _ in files), inputs)
    return dict(files)
