"""Patients are typed into the calculator in Chromium, and its answers are set against predict."""

import ast
import functools
import inspect
import subprocess
import textwrap

import numpy as np
import pandas as pd
import pytest

import logitreport as lr
from logitreport.formula import operations
from logitreport.formula.functions import FUNCTIONS
from logitreport.formula.splines import SPLINES
from logitreport.formula.syntax import Call, parse, walk
from logitreport.results import Absolute, Estimate
from logitreport.sections.clinician.calculator import calculator
from logitreport.sections.clinician.frequencies import Scale
from tests.browser import (
    PHONE,
    firefox,
    opened,
    serious_accessibility_faults,
    sheets,
    sideways_overflow,
)
from tests.cases import ROOT, TRIAL

COLUMNS = ["probability", "probability_low", "probability_high"]
FORMULAS = {
    "arithmetic": "log(x) + log2(k + 1) + log10(x + k) + log1p(x * k) + log(x + 9, 3) + exp(z / 4)"
    " + sqrt(x) + abs(z) + I(-z^2) + I(z %% 0.7) + I(z %/% -0.3) + floor(z) + ceiling(x / 2)"
    " + round(z, 1) + round(x) + pmin(x, k) + pmax(z, 0, k - 3) + offset(z / 9)",
    "learned": "scale(x) + center(z):g + I((k - mean(k)) / sd(k)) + I(x > median(x))"
    " + I((z - min(z))^2 / max(z)) + cut(z, quantile(z), include.lowest = TRUE)"
    " + cut(x, seq(0, 10, 2), right = FALSE) + I(k %in% 1:2)",
    "splines": "ns(x, 3) * g + bs(z, df = 5) + poly(k, 2) + rcs(u, 4):flag",
    "factors": "factor(k) + relevel(as.factor(g), ref = 'b'):z + C(treated):x + flag"
    " + as.numeric(ordered(g)):u + I(grade >= 'mid') + I(as.ordered(grade) == 'top'):x"
    " + as.numeric(code)",
    "logic": "I(x > 3 & m <= 0 | is.na(m)) + I(!(z < 0) | g != 'a') + I(g %in% c('a', 'c'))"
    " + is.na(m) + ifelse(is.na(m), 0, m) + pmin(m, z, na.rm = TRUE) + pmax(m, u, na.rm = TRUE)"
    " + ifelse(k == 2, 'two', g) + is.na(m > 0 & flag) + is.na(m > 0 | flag) + is.na(h)"
    " + I(h %in% c('p', NA)) + ifelse(is.na(m), 0, flag^m > 0)",
    "forcats": "fct_relevel(g, 'c') + fct_rev(grade) + fct_infreq(code) + fct_drop(k):x"
    " + fct_collapse(g, ab = c('a', 'b')):z + fct_recode(grade, best = 'top'):u"
    " + fct_other(factor(site), keep = '1') + fct_lump_n(k, 2):u + fct_lump_min(k, 180):z"
    " + fct_na_value_to_level(h, 'none') + interaction(droplevels(factor(treated)), flag, z > 0)",
    "dplyr": "case_when(m > 0 ~ 'up', z > 1 ~ g, TRUE ~ 'down') + case_when(k > 2 ~ x, k < 9 ~ z)"
    " + if_else(m > 1, u, 0, missing = x) + between(x, 2, 5) + coalesce(m, z) + replace_na(h, 'r')"
    " + is.na(na_if(k, 2)) + ntile(u, 4) + cut_number(x, 3) + as.logical(k) + as.integer(z)"
    " + trunc(u) + as.double(flag) + standardize(x) + np.power(x, 0.5) + np.square(z)"
    " + np.clip(z, -1, 0.5)",
    "no intercept": "0 + g:treated + g + x",
}


@functools.cache
def patients():
    random, n = np.random.default_rng(6), 900
    return pd.DataFrame(
        {
            "x": random.integers(1, 20, n) / 2,
            "z": random.integers(-40, 41, n) / 20,
            "u": random.normal(size=n).round(6),
            "k": random.integers(0, 5, n),
            "m": np.where(random.random(n) < 0.4, np.nan, random.normal(size=n).round(2)),
            "g": random.choice(list("abc"), n),
            "h": random.choice(["p", "q", None], n),
            "code": pd.Categorical(random.choice(["10", "25", "70"], n)),
            "grade": pd.Categorical.from_codes(
                random.integers(0, 3, n), ["top", "mid", "bad"], True
            ),
            "flag": random.random(n) < 0.5,
            "treated": random.integers(0, 2, n),
            "site": random.integers(0, 7, n),
            "y": random.random(n) < 0.3,
        }
    )


@functools.cache
def fitted(name):
    return lr.fit(f"y ~ {FORMULAS[name]}", patients(), inference="wald")


@functools.cache
def trial():
    formula = "pancreatitis ~ treatment + age + sex + risk_score"
    return lr.fit(formula, TRIAL, reference={"treatment": "placebo"})


def alone(model, **options):
    return model.report(audience="clinician", sections=["calculator"], **options)


@pytest.fixture(scope="module")
def browser():
    with opened("") as page:
        yield page


@pytest.fixture
def shown(browser):
    def show(html):
        browser.set_content(html)
        return browser

    return show


def enter(panel, values):
    for field, value in zip(panel.locator(".lr-field").all(), values, strict=True):
        if field.locator("select").count():
            words = {None: "not known", False: "no", True: "yes"}
            offered = field.locator("option").all_inner_texts()
            text = value if isinstance(value, str) or value is None else f"{value:g}"
            field.locator("select").select_option(label=text if text in offered else words[value])
            continue
        if field.locator("[type=checkbox]").count():
            field.locator("[type=checkbox]").set_checked(value is None)
        if value is not None:
            field.locator("[type=text]").fill(str(value))


def risks(panel):
    found = panel.locator(".lr-result").evaluate("element => ({...element.dataset})")
    return [float(found.get(f"probability{end}", "nan")) for end in ("", "Low", "High")]


def records(model, rows):
    own = rows[list(model.typical())].astype(object)
    return own.where(own.notna(), None).to_dict("records")


def assert_matches(page, model, people):
    expected = model.predict(people)[COLUMNS].to_numpy()
    for person, wanted in zip(people, expected, strict=True):
        enter(page, [person[name] for name in model.typical()])
        np.testing.assert_allclose(risks(page), wanted, rtol=1e-9, atol=0)
    return expected


# Sets every field as typing would, without a round trip to the browser for each.
SCORE = """(people) => people.map((person) => {
  document.querySelectorAll(".lr-field").forEach((field, i) => {
    const [control, unknown] = field.querySelectorAll("select, input");
    const words = {null: "not known", true: "yes", false: "no", 1: "yes", 0: "no"}[person[i]];
    if (unknown) unknown.checked = person[i] === null;
    control.value = person[i];
    if (control.selectedIndex < 0 || control.selectedIndex === 0) control.value = words;
  });
  document.querySelector(".lr-field").dispatchEvent(new Event("input", {bubbles: true}));
  const found = document.querySelector(".lr-result").dataset;
  return [found.probability, found.probabilityLow, found.probabilityHigh].map(Number);
})"""


@pytest.mark.parametrize("name", FORMULAS)
def test_patients_get_the_risk_that_predict_gives(shown, name):
    model = fitted(name)
    page, people = shown(alone(model).to_html()), records(model, patients())
    assert np.isfinite(assert_matches(page, model, people[:2])).all()
    found = page.evaluate(SCORE, [list(person.values()) for person in people[:150]])
    np.testing.assert_allclose(found, model.predict(people[:150])[COLUMNS], rtol=1e-9, atol=0)


def calls(nodes):
    return {part.function for node in nodes for part in walk(node) if isinstance(part, Call)}


def test_those_models_use_every_function_and_operation():
    typed = calls(parse(f"y ~ {formula}")[1] for formula in FORMULAS.values())
    assert {*FUNCTIONS, *SPLINES, "offset"} <= typed
    source = ast.parse(textwrap.dedent(inspect.getsource(operations.operate)))
    branches = [n for n in ast.walk(source) if isinstance(n, ast.MatchValue | ast.Compare)]
    named = {n.value for b in branches for n in ast.walk(b) if isinstance(n, ast.Constant)}
    known = {*operations.ARITHMETIC, *operations.COMPARISONS}
    known |= {name for name in named if isinstance(name, str)}
    designs = [fitted(name)._fit.design for name in FORMULAS]
    assert "cut" in known
    assert known <= calls(each.expression for design in designs for each in design.predictors)


@pytest.mark.parametrize(
    "options",
    [
        {"cluster": "site", "level": 0.9},
        {"method": "firth"},
        {"case_control": True, "prevalence": 0.001},
    ],
)
def test_every_kind_of_fit(shown, options, tmp_path):
    lr.fit("y ~ x + g", patients(), **options).save(tmp_path / "model.json")
    model = lr.load(tmp_path / "model.json")
    assert_matches(shown(alone(model).to_html()), model, records(model, patients()[:2]))


def test_labelled_values_answer_to_label_and_number(shown, tmp_path):
    labels = {"k": {0: "none", 1: "mild", 2: "moderate", 3: "severe", 4: "extreme"}}
    patients()[["y", "k", "x"]].to_stata(tmp_path / "coded.dta", value_labels=labels)
    model = lr.fit("y ~ I(k >= 3) + I(k == 'mild') + I(k * x)", tmp_path / "coded.dta")
    people = [{"k": label, "x": 2.0} for label in labels["k"].values()]
    assert_matches(shown(alone(model).to_html()), model, people)


def test_a_mix_that_was_never_seen_has_no_risk(shown):
    model = lr.fit("y ~ g * flag", patients().query("not (g == 'c' and flag)"))
    page = shown(alone(model).to_html())
    expected = assert_matches(page, model, [{"g": "c", "flag": False}, {"g": "c", "flag": True}])
    assert np.isnan(expected[:, 0]).tolist() == [False, True]
    assert "No estimate can be made" in page.inner_text(".lr-result")


def test_near_duplicates_that_part_have_no_estimate(shown):
    rows = patients().assign(u=lambda d: np.random.default_rng(0).uniform(20, 80, len(d)))
    model = lr.fit(
        "y ~ u + I(u^2) + square", rows.assign(square=(rows["u"] ** 2).astype("float32"))
    )
    people = [{"u": 50.0, "square": 2500.0}, {"u": 50.0, "square": 3000.0}]
    expected = assert_matches(shown(alone(model).to_html()), model, people)
    assert np.isnan(expected[:, 0]).tolist() == [False, True]


def test_what_rests_on_one_cluster_has_no_interval(shown):
    rows = patients().assign(ward=lambda d: np.where(d["site"] == 0, "own", "shared"))
    model = lr.fit("y ~ ward", rows, cluster="site")
    page = shown(alone(model).to_html())
    expected = assert_matches(page, model, [{"ward": "shared"}, {"ward": "own"}])
    assert np.isnan(expected).sum(axis=1).tolist() == [0, 2]
    assert "cannot say how sure" in page.inner_text(".lr-result")


def test_a_published_equation_claims_no_interval_and_no_range(shown):
    model = lr.from_coefficients("y ~ log(dose)", {"Intercept": -2, "log(dose)": 0.5})
    page = shown(alone(model, profiles=[{"dose": 2}, {"dose": 3}]).to_html())
    assert_matches(page, model, [{"dose": 400.0}])
    assert "cannot say how sure" in page.inner_text(".lr-result")
    assert page.inner_text("small") == "Range not known"
    for dose, words in [(1e-9, "fewer than 1 in 100"), (1e12, "more than 99 in 100"), (-1, "")]:
        enter(page, [dose])
        assert page.inner_text(".lr-risk") == words


@pytest.mark.parametrize(
    ("age", "message"),
    [
        ("", "20 to 75"),
        ("91", "This is too far outside 20 to 75. A usual value is 45."),
        *((typed, "Type just the number, such as 45.") for typed in ("4o", "0x20", "40,000")),
    ],
)
def test_a_bad_field_replaces_the_risk(shown, age, message):
    page = shown(alone(trial()).to_html())
    enter(page, ["placebo", 40, "male", 2])
    enter(page, ["placebo", age, "male", 2])
    assert page.inner_text("small") == message
    assert page.inner_text(".lr-status").endswith("correct: Age." if age else "fill in: Age.")
    assert not page.inner_text(".lr-risk") and not page.get_attribute(".lr-marked", "d")


def test_help_comes_at_the_field_once_one_has_finished(shown):
    model = lr.fit("diabetes ~ glucose", ROOT / "examples/data/pima_train.csv")
    page = shown(alone(model, units={"glucose": "mg/dL"}).to_html())
    hint = page.inner_text("small")
    page.focus("input")
    for key in "110":
        page.keyboard.press(key)
        assert (page.inner_text("small"), page.get_attribute("input", "aria-invalid")) == (
            hint,
            "false",
        )
    page.fill("input", "148 mg/dL")
    np.testing.assert_allclose(
        risks(page), model.predict({"glucose": 148})[COLUMNS].iloc[0], rtol=1e-9
    )
    page.fill("input", "8.2 mmol/L")
    page.keyboard.press("Tab")
    assert page.inner_text("small") == "Type just the number, such as 120."
    assert np.isnan(risks(page)).all() and hint == "75 to 194\xa0mg/dL"


@pytest.mark.parametrize(
    ("language", "typed", "read"),
    [("de", "1,500", 1.5), ("de", "1.500", None), ("es", "2.5", 2.5), ("en-US", "1.500", 1.5)],
)
def test_numbers_are_read_in_the_pages_language(shown, language, typed, read):
    model = lr.fit("pancreatitis ~ risk_score", TRIAL)
    page = shown(alone(model, language=language).to_html())
    enter(page, [typed])
    np.testing.assert_allclose(
        risks(page), model.predict({"risk_score": read})[COLUMNS].iloc[0], rtol=1e-9
    )


@pytest.mark.parametrize(
    ("language", "typed", "read", "printed"),
    [
        ("en-GB", "45,000", 45000, "45,000"),
        ("en-GB", "45,000.5 €", 45000.5, "45,000.5"),
        ("en-GB", "45000,5", 45000.5, "45,000.5"),
        ("en-GB", "45,000,5", None, ""),
        ("en-GB", "4,50,000", None, ""),
        ("de", "45.000,5", 45000.5, "45.000,5"),
        ("de", "€ 45 000", 45000, "45.000"),
        ("de", "45,000", None, ""),
    ],
)
def test_a_field_takes_thousands_as_its_hint_marks_them(shown, language, typed, read, printed):
    model = lr.fit("pancreatitis ~ cost", pd.read_csv(TRIAL).eval("cost = age * 1000"))
    page = shown(alone(model, language=language, units={"cost": "€"}).to_html())
    assert page.inner_text("small").startswith("20.000" if language == "de" else "20,000")
    enter(page, [typed])
    np.testing.assert_allclose(risks(page), model.predict({"cost": read})[COLUMNS].iloc[0], 1e-9)
    assert page.text_content(".lr-entered") == printed


def test_a_value_that_hardly_anyone_had_gets_a_caution(shown, tmp_path):
    lr.fit("pancreatitis ~ age", TRIAL).save(tmp_path / "m.json")
    page = shown(alone(lr.load(tmp_path / "m.json")).to_html())
    for age, is_rare in [(15, True), (20, False), (75, False), (76, True)]:
        enter(page, [age])
        assert page.is_visible(".lr-caution") == is_rare and np.isfinite(risks(page)).all()
        page.keyboard.press("Tab")
        assert page.inner_text("small").startswith("Few or none") == is_rare


def test_a_cell_that_the_grid_calls_too_few_gets_a_caution(shown):
    age = np.tile(np.repeat([5, 15, 25, 35, 45, 55], 20), 2)
    data = pd.DataFrame({"age": age, "male": np.repeat([0, 1], 120)}).query("male or age < 40")
    noise = np.random.default_rng(0).logistic(size=len(data))
    data["y"] = (2 * data["male"] - 1) * (data["age"] - 20) / 8 + noise > 0
    page = shown(alone(lr.fit("y ~ age * male", data)).to_html())
    for person, is_thin in [([50, "no"], True), ([50, "yes"], False), ([30, "no"], False)]:
        enter(page, person)
        assert page.is_visible(".lr-caution") == is_thin


def test_fields_line_up_however_their_labels_wrap(shown):
    labels = {"age": "Age in completed years on the day of the procedure itself"}
    page = shown(alone(trial(), labels=labels).to_html())
    page.set_viewport_size({"width": 800, "height": 800})
    first, second = (x.bounding_box() for x in page.locator("select, input").all()[:2])
    assert first["y"] == second["y"] and first["x"] < second["x"]


# Each is a formula with the fit's options. The exposure is `treated`, or `g` for three arms.
TRIALS = {
    "plain": ("treated + x + z", {}),
    "subgroups": ("treated * (ns(x, 3) + flag) + offset(z / 9)", {"level": 0.9}),
    "three arms": ("g * x + z", {"method": "firth"}),
    "clusters": ("treated * x + z", {"cluster": "site"}),
    "random intercept": ("treated * x + (1 | ward)", {}),
    "imputed": ("treated + x + m", {"impute": 3}),
    "imputed clusters": ("treated + m", {"impute": 3, "cluster": "site"}),
    "imputed wards": ("treated + m + (1 | ward)", {"impute": 3}),
    "survey": ("treated + x", {"cluster": "k", "survey_strata": "g"}),
    "rare": ("treated + x", {"case_control": True, "prevalence": 0.001}),
}
PAIRED = f"""(people) => people.map((person) => {{
  ({SCORE})([person]);
  const three = (name) => ({{dataset}}) => ["", "Low", "High"].map((x) => +dataset[name + x]);
  return [["result", "probability"], ["difference", "difference"]]
    .map(([part, name]) => [...document.querySelectorAll(".lr-" + part)].map(three(name)));
}})"""


@functools.cache
def paired(name):
    """The page, what to enter, and each person's risks and differences as the model gives them."""
    formula, options = TRIALS[name]
    rows = patients().assign(ward=lambda d: d["site"] + (d["y"] & d["flag"]) * (d["site"] % 2))
    model = lr.fit(f"y ~ {formula}", rows, **options)
    exposure, arms = ("g", ["a", "b", "c"]) if name == "three arms" else ("treated", [1, 0])
    reference, people, expected = min(arms), records(model, rows.dropna(subset="m")[:6]), []
    for person in people:
        under = {arm: person | {exposure: arm} for arm in arms}
        found = (model.contrast(under[x], under[reference]) for x in arms if x != reference)
        differences = [
            x.loc["risk_difference", ["estimate", "conf_low", "conf_high"]] for x in found
        ]
        expected.append([model.predict(list(under.values()))[COLUMNS], differences])
    html = alone(model, exposure=exposure, randomised=True).to_html()
    return html, [[x for key, x in each.items() if key != exposure] for each in people], expected


def assert_pairs_match(found, expected):
    for ours, theirs in zip(found, expected, strict=True):
        for numbers, wanted in zip(ours, theirs, strict=True):
            assert np.isfinite(np.array(wanted, float)).all()
            np.testing.assert_allclose(numbers, np.array(wanted, float), rtol=1e-9, atol=0)


@pytest.mark.parametrize("name", TRIALS)
def test_arms_and_their_difference_match_contrast(shown, name):
    html, people, expected = paired(name)
    assert_pairs_match(shown(html).evaluate(PAIRED, people), expected)


def test_arms_and_their_difference_match_contrast_in_firefox(tmp_path):
    with firefox() as session:
        for name in ("subgroups", "three arms", "clusters", "imputed wards"):
            html, people, expected = paired(name)
            (tmp_path / f"{name}.html").write_text(html, encoding="utf-8")
            session.get((tmp_path / f"{name}.html").as_uri())
            assert_pairs_match(
                session.execute_script(f"return ({PAIRED})(arguments[0])", people), expected
            )
        field = session.find_element("css selector", ".lr-field input")
        field.clear()
        field.send_keys("2,5")
        assert "plausible" in session.find_element("css selector", ".lr-result").text.lower()


def test_a_trial_asks_for_no_arm_and_prints_one_persons_sheet(shown):
    page = shown(
        trial().report(audience="clinician", exposure="treatment", randomised=True).to_html()
    )
    assert page.locator(".lr-field label > span").all_inner_texts() == ["Age", "Sex", "Risk score"]
    enter(page, [61, "male", 2.5])
    assert page.locator(".lr-arm").all_inner_texts() == ["Indomethacin", "Placebo"]
    counts = [int(each.split()[1]) for each in page.locator(".lr-risk").all_inner_texts()]
    marked = [
        x.get_attribute("d").count("M") / 2 for x in page.locator(".lr-result .lr-marked").all()
    ]
    said = page.inner_text(".lr-difference")
    assert marked == counts and sideways_overflow(page, PHONE) == 0
    assert f"{counts[1] - counts[0]} fewer in 100 with indomethacin than with placebo (" in said
    pdf = page.pdf(format="Letter")
    printed = subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True)
    text = " ".join(printed.stdout.decode().split())
    assert sheets(pdf) == 1 and "Some examples" not in text and "Clear for" not in text
    assert all(each in text for each in ("61", "male", "2.5", said, "do not apply"))
    assert text.count("untested") == 1 and "you type" not in text and "clinicians" not in text
    assert "A plausible range holds" in text


def test_a_result_that_the_page_calls_unclear_is_not_clear_for_one_person(shown):
    counts = pd.DataFrame({"arm": ["drug", "placebo"], "ill": [22, 20], "well": [78, 80]})
    model = lr.fit("cbind(ill, well) ~ arm", counts, reference={"arm": "placebo"})
    page = shown(alone(model, exposure="arm", randomised=True).to_html())
    assert "unclear: there could be 9 fewer to 13 more" in page.inner_text(".lr-difference")


def test_a_mix_unlike_anyone_studied_gets_a_caution(shown, tmp_path):
    lr.fit("death ~ age + years_smoked + sex", ROOT / "examples/data/nhefs.csv").save(
        tmp_path / "m.json"
    )
    page = shown(alone(lr.load(tmp_path / "m.json")).to_html())
    for age, years, is_unusual in [(60, 40, False), (26, 8, False), (26, 40, True)]:
        enter(page, [age, years, "male"])
        assert page.is_visible(".lr-caution") == is_unusual and np.isfinite(risks(page)).all()
    model = lr.fit("y ~ g + flag", patients().query("not (g == 'c' and flag)"))
    page = shown(alone(model).to_html())
    for flag in (False, True):
        enter(page, ["c", flag])
        assert page.is_visible(".lr-caution") == flag


@pytest.mark.parametrize(("language", "out_of"), [("en-GB", 100), ("de", 10_000)])
def test_the_script_rounds_as_the_page_does(shown, language, out_of):
    options = {"audience": "clinician", "language": language}
    scale, random = Scale(trial()._context(options), out_of), np.random.default_rng(1)
    centres, widths = random.normal(-2, 4, (400, 2, 1)), 10 ** random.uniform(-3, 0.3, (400, 1, 1))
    cases, expected = [], []
    for high, low in (1 / (1 + np.exp(-centres - widths * [0, -1, 1]))).tolist():
        gap = [high[0] - low[0], high[1] - low[2], high[2] - low[1]]
        said = scale.difference(
            Absolute(None, Estimate(*high), Estimate(*low), Estimate(*gap), None)
        )
        about = {"unclear": gap[1] < 0 < gap[2], "borderline": False, "alone": False}
        texts = scale.risk(high[0], about=True), scale.span(Estimate(*high))
        texts += (scale.say("difference", **said, **about, high="A", low="B"),)
        cases.append([high, low, gap])
        expected.append([*map(scale.context.text, texts)])
    messages = scale.context.wording.worded(calculator(scale).blocks[0].messages)
    script = (ROOT / "templates/html/frequencies.js").read_text("utf-8")
    found = shown("").evaluate(
        f"""([cases, outOf, messages]) => {{ {script}; const scale = scaleOf(outOf, messages);
        return cases.map(([high, low, gap]) => [scale.risk(high[0]),
          scale.range(high).split(": ")[1].slice(0, -1),
          scale.difference(high[0], low[0], gap, false, {{high: "A", low: "B"}})]); }}""",
        [cases, out_of, messages],
    )
    assert found == expected


def test_keyboard_alone_on_a_phone(shown):
    page = shown(trial().report(audience="clinician", exposure="treatment").to_html())
    assert sideways_overflow(page, PHONE) == 0
    assert "untested in new patients" in page.inner_text(".lr-panel")
    page.locator("select").first.focus()
    for keys in ("i", "60", "m", "2,5"):
        page.keyboard.type(keys)
        page.keyboard.press("Tab")
    person = {"treatment": "indomethacin", "age": 60, "sex": "male", "risk_score": 2.5}
    risk, low, high = (round(100 * x) for x in trial().predict(person)[COLUMNS].iloc[0])
    assert page.inner_text(".lr-arm") == "Treatment: indomethacin"
    assert page.inner_text(".lr-risk") == f"about {risk} in 100"
    assert not page.locator(".lr-difference").count()
    assert page.inner_text(".lr-detail") == f"Plausible range: {low} to {high} in 100."
    assert page.get_attribute(".lr-outcome .lr-marked", "d").count("M") == 2 * risk
    assert not serious_accessibility_faults(page)
    page.keyboard.press("Enter")
    assert page.inner_text(".lr-status") == "Fill in the details above to see an estimate."


def test_calculators_share_a_page(shown):
    first, second = trial(), lr.fit("pancreatitis ~ age", TRIAL)
    analyst = second.report(sections=["calculator"])
    page = shown(alone(first)._repr_html_() * 2 + analyst._repr_html_())
    one, twin, other = page.locator(".lr-calculator").all()
    assert_matches(one, first, [first.typical()])
    assert_matches(other, second, [{"age": 30}])
    assert np.isnan(risks(twin)).all() and np.isfinite(risks(one)).all()


def test_yes_and_no_keep_the_spelling_of_the_data(shown):
    model = lr.fit(
        "y ~ I(a == 'No'):x", patients().assign(a=lambda d: np.where(d["flag"], "Yes", "No"))
    )
    page = shown(alone(model).to_html())
    enter(page, ["no", 2])
    expected = model.predict({"a": "No", "x": 2})[COLUMNS].iloc[0]
    np.testing.assert_allclose(risks(page), expected, rtol=1e-9, atol=0)


def test_labels_stay_text(shown):
    hostile = ["</script><script>alert(1)</script>", "<!-- \"$&' {count}"]
    rows = patients().assign(**{"__proto__": np.where(patients()["flag"], *hostile)})
    model = lr.fit("y ~ `__proto__`", rows)
    page = shown(alone(model, labels={"__proto__": hostile[0]}, event_name=hostile[1]).to_html())
    assert page.locator("script").count() == 1
    assert page.inner_text(".lr-status") == f"To see an estimate, fill in: <{hostile[0][1:]}."
    assert_matches(page, model, [{"__proto__": each} for each in hostile])


def test_a_hospital_rewords_the_messages(shown, tmp_path):
    (tmp_path / "text").mkdir()
    for name, text in {
        "calculator": "{% macro empty(fields) %}Il manque : {{ fields }}{% endmacro %}",
        "clinician": "{% macro frequency(count) %}{{ count }} sur 100{% endmacro %}",
    }.items():
        (tmp_path / f"text/{name}.jinja").write_text(text, encoding="utf-8")
    model = lr.fit("pancreatitis ~ age", TRIAL)
    page = shown(model.report(audience="clinician", templates=tmp_path).to_html())
    assert "13 sur 100" in page.inner_text(".lr-answer")
    assert page.inner_text(".lr-status") == "Il manque : Age"
    enter(page, [45])
    assert page.inner_text(".lr-risk") == "13 sur 100"


def test_without_javascript_the_page_reads_whole(browser):
    with browser.context.browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(trial().report(audience="clinician", exposure="treatment").to_html())
        text = page.inner_text("body")
    assert "17 in 100" in text and "runs JavaScript" in text and "Choose" not in text
