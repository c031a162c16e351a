import openpyxl
import pytest


@pytest.fixture
def csv(tmp_path):
    def write(text, encoding="utf-8", name="trial.csv"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(merge=None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            if merge:
                sheet.merge_cells(merge)
        book.save(tmp_path / "trial.xlsx")
        return tmp_path / "trial.xlsx"

    return write
