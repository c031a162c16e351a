"""An audit as it might be typed on a ward, and the same patients typed with care."""

import datetime

import numpy as np
import openpyxl
import pandas as pd

FORMULA = "Readmitted ~ Age + Sex + `Weight (kg)` + CRP + Smoker + Ethnicity"
# By patient, counted from 0: the column, what was typed, and what it means.
SLIPS = [
    (3, "Age", "unknown", None),
    (8, "Age", 999, None),
    (70, "Age", 999, None),
    (11, "Age", "68 yrs", 68),
    (5, "Sex", "male", "Male"),
    (6, "Sex", "F", "Female"),
    (90, "Sex", "Female.", "Female"),
    (14, "Weight (kg)", "82kg", 82),
    (15, "Weight (kg)", "154 lb", None),
    (16, "Weight (kg)", "#REF!", None),
    *((row, "CRP", "<5", 5) for row in range(20, 120, 15)),
    (21, "CRP", ">300", 300),
    (22, "CRP", "<0,5", 0.5),
    (23, "CRP", 'lost, "haemolysed"', None),
    (30, "Smoker", "y", "Y"),
    (31, "Smoker", "No", "N"),
    (40, "Ethnicity", "Whte", "White"),
    (44, "Readmitted", "?", None),
    (45, "Readmitted", "Y", "Yes"),
]


def clean():
    random = np.random.default_rng(12)
    size = 120
    frame = pd.DataFrame(
        {
            "Patient ID": [f"P{number:03}" for number in range(size)],
            "Admitted": [datetime.date(2024, 1, 1) + datetime.timedelta(d) for d in range(size)],
            "Age": random.integers(30, 92, size),
            "Sex": random.choice(["Female", "Male"], size),
            "Weight (kg)": random.normal(78, 12, size).round(1),
            "CRP": random.integers(6, 200, size),
            "Smoker": random.choice(["N", "Y"], size),
            "Ethnicity": random.choice(["Asian", "Black", "White"], size),
            "Diabetic": random.choice(["x", None, None], size),
            "Readmitted": random.choice(["No", "Yes"], size),
        }
    ).astype(object)
    for row, column, _, meant in SLIPS:
        frame.loc[row, column] = meant
    return frame


def write_messy(path):
    """With a title, a row of units, a subtotal, a total and a note."""
    frame = clean()
    for row, column, typed, _ in SLIPS:
        frame.loc[row, column] = typed
    rows = frame.where(frame.notna(), None).to_numpy().tolist()

    def summary(label, part):
        sums = (pd.to_numeric(part[name], errors="coerce").sum() for name in ("Age", "CRP"))
        return [label, None, next(sums), None, None, next(sums)]

    book = openpyxl.Workbook()
    for row in (
        ["Ward 7 readmission audit"],
        [],
        list(frame),
        [None, None, "years", None, "kg", "mg/L"],
        *rows[:60],
        summary("January total", frame[:60]),
        *rows[60:],
        summary("Total", frame),
        ["Collected by the night team"],
    ):
        book.active.append(row)
    book.save(path)
