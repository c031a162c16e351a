"""A folder with the trial's data and a spec, for tests of commands and sites."""

from pathlib import Path

import pandas as pd

EXAMPLES = Path(__file__).parents[1] / "examples"
TRIAL = EXAMPLES / "data" / "trial.csv"
FORMULA = "pancreatitis ~ treatment + age"
HEAD = f'formula = "{FORMULA}"\ndata = "trial.csv"\nreference = {{ treatment = "placebo" }}\n'
AWKWARD = "<script>*a* `b` [c](d) &amp; :smile: $e$ -- 'f' {logitreport n} {: .g }"


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def read(path):
    return Path(path).read_text(encoding="utf-8-sig")


def outputs(*paths):
    return "".join(f'[[outputs]]\npath = "{path}"\n' for path in paths)


def keep_rows(count, path="trial.csv"):
    pd.read_csv(TRIAL).head(count).to_csv(path, index=False)


def snapshot(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
