import pandas as pd

from tests.cases import VOCABULARY, agree, each_case, fit_case


def rows_of(table):
    return pd.DataFrame(table).to_dict("records") if table else []


def name(value):
    return str(value).removesuffix(".0")


@each_case("effects")
def test_standardised_risks_contrasts_and_slopes(case):
    model = fit_case(case)
    ours = model.marginal_effects().set_index(["variable", "measure", "comparison"])
    checked = 0
    for row in rows_of(case.get("risks")):
        found = ours.loc[row["variable"], "risk", name(row["level"])]
        expected = [row[c] for c in ("estimate", "std_error", "logit_conf_low", "logit_conf_high")]
        agree(found[["estimate", "std_error", "conf_low", "conf_high"]], expected)
    for measure in ("risk_difference", "risk_ratio", "slope"):
        for row in rows_of(case.get(f"{measure}s")):
            label = (
                "per 1"
                if measure == "slope"
                else f"{name(row['level'])} vs {name(row['reference'])}"
            )
            agree(ours.loc[row["variable"], measure, label], [row[c] for c in VOCABULARY], 1e-5)
            checked += 1
    assert checked
