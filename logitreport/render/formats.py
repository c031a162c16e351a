"""Render a document for a path, then write the files so that a failure spoils none."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from logitreport.document.blocks import Document, Figure, Table
from logitreport.errors import OutputError, import_extra, listed
from logitreport.plots.canvas import to_png, to_svg
from logitreport.render.html import to_html
from logitreport.render.markdown import render_markdown
from logitreport.render.page import Context
from logitreport.render.json import to_json
from logitreport.render.spreadsheet import to_csv

SUFFIXES = (".html", ".md", ".docx", ".json", ".svg", ".png", ".csv")
_Single = TypeVar("_Single", Table, Figure)


def format_of(path: Path) -> str:
    """The path's suffix, if it names a format. Cheap enough to call before fitting."""
    if path.suffix.lower() not in SUFFIXES:
        raise OutputError(f'Cannot tell the format of "{path}". End it in {listed(SUFFIXES)}.')
    return path.suffix.lower()


def render_files(
    document: Document,
    path: Path | str,
    templates: Path | None = None,
    context: Context | None = None,
) -> dict[Path, bytes]:
    """The bytes of `path`, in the format of its suffix, after those of any files it links to."""
    path = Path(path)
    match format_of(path):
        case ".html":
            return {path: to_html(document, templates, context).encode()}
        case ".md":
            folder = path.with_name(f"{path.stem}_files")
            page = render_markdown(document, templates, context, figure_prefix=f"{folder.name}/")
            pictures = {folder / name: svg_file(figure) for name, figure in page.figures.items()}
            return {**pictures, path: page.text.encode()}
        case ".docx":
            import_extra("docx", "word", "Writing a Word file")
            from logitreport.render.word import to_docx

            return {path: to_docx(document, templates)}
        case ".json":
            return {path: to_json(document).encode()}
        case ".svg":
            return {path: svg_file(_single(document, Figure, path))}
        case ".png":
            return {path: to_png(_single(document, Figure, path).draw())}
        case _:
            # Excel reads UTF-8 only after a byte-order mark.
            return {path: to_csv(_single(document, Table, path)).encode("utf-8-sig")}


def svg_file(figure: Figure) -> bytes:
    """A figure drawn as a file of its own."""
    return f"{to_svg(figure.draw(), figure.name)}\n".encode()


def _single(document: Document, kind: type[_Single], path: Path) -> _Single:
    found = [b for section in document.sections for b in section.blocks if isinstance(b, kind)]
    if len(found) == 1:
        return found[0]
    choices = listed(block.name for block in found)
    remedy = f"Pick one of {choices}." if found else "There is none here: save as .html or .md."
    raise OutputError(f'"{path}" can hold just one {kind.__name__.lower()}. {remedy}')


def write_files(files: Mapping[Path, bytes], protected: Iterable[Path | str] = ()) -> list[Path]:
    """Write those that differ from what is on disk, and list them. `protected` are the inputs.

    No file is replaced until all are safely on disk under temporary names.
    """
    inputs = [Path(each) for each in protected]
    staged: dict[Path, Path] = {}
    try:
        for path in files:
            _refuse_unsafe(path, inputs)
        for path, content in files.items():
            if not (path.exists() and path.read_bytes() == content):
                # Beside the file that a link points to, so that the link survives.
                staged[path] = _real(path).with_name(f".logitreport-{secrets.token_hex(8)}")
                _stage(content, staged[path], path)
        for path, temporary in staged.items():
            temporary.replace(_real(path))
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


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _refuse_unsafe(path: Path, inputs: list[Path]) -> None:
    target = _real(path)
    if not target.exists():
        return
    if any(each.exists() and each.samefile(target) for each in inputs):
        raise OutputError(f'"{path}" is an input and would be overwritten. Choose another path.')
    if not target.is_file():
        raise OutputError(f'"{path}" is a folder or a device. Give the path of a file.')


def _stage(content: bytes, temporary: Path, path: Path) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    with temporary.open("xb") as file:
        if path.exists():
            shutil.copymode(path, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
