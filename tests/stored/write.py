"""Writes what users of a release store, with that release: `python write.py FOLDER`.

FOLDER holds specs, their data and a folder of templates. Their outputs go into FOLDER/out, and
with each saved model go the answers that it gave.
"""

import json
import sys
import warnings
from pathlib import Path

import logitreport as lr
from logitreport.cli import main

TABLES = (
    "coefficients",
    "covariance",
    "odds_ratios",
    "marginal_effects",
    "term_tests",
    "variable_tests",
    "performance",
)


def answers(model):
    """All that the manual promises of a loaded model. A refusal is None."""

    def table(method, *arguments):
        try:
            return json.loads(method(*arguments).reset_index().to_json(double_precision=15))
        except lr.LogitReportError:
            return None

    facts = ("formula", "n", "n_events", "log_likelihood", "aic", "method", "inference")
    return {
        **{name: getattr(model, name) for name in facts},
        **{name: table(getattr(model, name)) for name in TABLES},
        "typical": model.typical(),
        "predict": table(model.predict, model.typical()),
        "findings": [[each.code, each.severity, each.message] for each in model.findings],
    }


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    warnings.simplefilter("ignore", lr.FindingWarning)
    for spec in sorted(folder.glob("*.toml")):
        assert main(["build", str(spec)]) == 0
    saved = sorted(folder.glob("out/models/*.json"))
    lines = (f'"{path.stem}": {json.dumps(answers(lr.load(path)))}' for path in saved)
    (folder / "answers.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
