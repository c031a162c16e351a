"""Writes sheet.xls, .ods and .xlsx with LibreOffice: python make_workbooks.py."""

import datetime
import subprocess
import tempfile
from pathlib import Path

import openpyxl

book = openpyxl.Workbook()
book.active.title = "Notes"
book.active.append(["About this file"])
sheet = book.create_sheet("Data")
for row in (
    ["Audit"],
    [],
    ["y", "x", "site", "share", "day", "ratio", "twice", "blank"],
    [True, 1.5, "Zürich", 0.3, datetime.date(2020, 1, 2), "=1/0", "=B4*2", '=""'],
    [],
    [False, None, "Bern", 0.075, None, 1, "=B6*2", "x"],
):
    sheet.append(row)
sheet["D4"].number_format = sheet["D6"].number_format = "0.0%"
sheet["IV65536"] = " "
with tempfile.TemporaryDirectory() as folder:
    book.save(source := Path(folder, "sheet.xlsx"))
    for suffix in "xls", "ods", "xlsx":
        command = ["soffice", "--headless", "--convert-to", suffix, source]
        subprocess.run([*command, "--outdir", Path(__file__).parent], check=True)
