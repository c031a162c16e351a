"""Saves outputs: none lands on an input or on another, and none leaves old figures behind."""

import os
import re
import secrets
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from logitreport.errors import OutputError


def path_of(given: str | os.PathLike[str]) -> Path:
    """Expands ~ to the home folder. `Path.expanduser` would raise for a name like "~old.csv"."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def paths_among(*given: object) -> tuple[Path, ...]:
    """Picks out the arguments that name files, which no output may then overwrite."""
    paths = (path_of(each) for each in given if isinstance(each, str | os.PathLike))
    return tuple(Path(os.path.realpath(path)) for path in paths)


def _identity(path: Path) -> Path:
    """Case is folded, as on Windows and macOS, so that a build works wherever it is checked out."""
    return Path(os.path.realpath(path).casefold())


def _is_same_file(first: Path, second: Path) -> bool:
    """Two names of one file, as hard links are, have different real paths."""
    with suppress(OSError):
        return first.samefile(second)
    return False


def check_targets(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    """An input may be a folder, of templates or of data files, which protects all that is in it."""
    protected = {_identity(path): path for path in inputs}
    seen: dict[Path, Path] = {}
    for path in targets:
        target = _identity(path)
        if target in protected or any(_is_same_file(path, each) for each in protected.values()):
            raise OutputError(
                f'"{path}" is an input and would be overwritten. Choose another path.'
            )
        if folder := next((protected[p] for p in target.parents if p in protected), None):
            raise OutputError(f'"{path}" is inside the input "{folder}". Choose another path.')
        if target in seen:
            raise OutputError(f'Two outputs would be written to "{path}". Rename one.')
        if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 - Path's raise
            raise OutputError(f'"{path}" is a folder or a device. Give the path of a file.')
        seen[target] = path
    for target, path in seen.items():
        if outer := next((seen[p] for p in target.parents if p in seen), None):
            raise OutputError(f'"{path}" would be inside the output "{outer}". Rename one.')


def gathered(outputs: Iterable[Mapping[Path, bytes]], inputs: Iterable[Path]) -> dict[Path, bytes]:
    """The files of all outputs, now that their figures are known too."""
    files = [item for output in outputs for item in output.items()]
    check_targets((path for path, _ in files), inputs)
    return dict(files)


def leftover_figures(files: Mapping[Path, bytes]) -> list[Path]:
    """Figures that the Markdown on disk links to, that we drew, and that are no longer wanted."""
    leftovers = []
    for page in (path for path in files if path.suffix.lower() == ".md"):
        folder = page.with_name(f"{page.stem}_files")
        if not os.path.isdir(folder):  # noqa: PTH112 - Path's can raise
            continue
        for figure in sorted(set(folder.glob("*.svg")) - set(files)):
            link = f"]({quote(f'{folder.name}/{figure.name}')})".encode()
            # Our ids start with the figure's name, so a user's renamed copy does not pass.
            signature = rf' id="{re.escape(figure.stem)}-[0-9a-f]+-\d+"'.encode()
            with suppress(OSError):
                if link in page.read_bytes() and re.search(signature, figure.read_bytes()):
                    leftovers.append(figure)
    return leftovers


def save(outputs: Iterable[Mapping[Path, bytes]], inputs: Collection[Path]) -> list[Path]:
    """Write all the outputs or none, and list the files that changed."""
    files = gathered(outputs, inputs)
    leftovers = leftover_figures(files)
    written = _write(files)
    for figure in leftovers:
        with suppress(OSError):
            figure.unlink()
    return written


def _write(files: Mapping[Path, bytes]) -> list[Path]:
    """No file is replaced until all that differ are safely on disk under temporary names."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            if not (path.exists() and path.read_bytes() == content):
                # Beside the file that a link points to, so that the link survives.
                name = f".logitreport-{secrets.token_hex(8)}"
                staged[path] = Path(os.path.realpath(path)).with_name(name)
                _stage(content, staged[path], path)
        for path, temporary in staged.items():
            temporary.replace(os.path.realpath(path))
    except OSError as error:
        raise OutputError(
            f'Cannot write "{path}": {error.strerror or error}. '
            "Close it in other programs, or choose another path."
        ) from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()
    return list(staged)


def _stage(content: bytes, temporary: Path, path: Path) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    with temporary.open("xb") as file:
        if path.exists():
            shutil.copymode(path, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
