"""What the summary says, for each kind of result."""

import functools
import re
from dataclasses import replace

import lxml.html
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import logitreport as lr
from logitreport.document.blocks import Bullets, Callout, Figure, Paragraph
from logitreport.render.terminal import to_text
from logitreport.results import Absolute, Estimate
from logitreport.results.model import ModelResults
from logitreport.sections.clinician.frequencies import Scale
from tests.cases import ROOT, TRIAL

PIMA = ROOT / "examples/data/pima_train.csv"
RANDOMISED = {"exposure": "treatment", "randomised": True}


@functools.cache
def trial(right="treatment + age + sex + risk_score"):
    reference = {"treatment": "placebo"} if "treatment" in right else {}
    return lr.fit(f"pancreatitis ~ {right}", TRIAL, reference=reference)


def two_groups(treated, untreated, **options):
    """Each group as (events, people)."""
    rows = [
        {"new_drug": arm, "stroke": event, "n": events if event else people - events}
        for arm, (events, people) in ((1, treated), (0, untreated))
        for event in (0, 1)
    ]
    return lr.fit("stroke ~ new_drug", pd.DataFrame(rows), frequency_weights="n", **options)


@functools.cache
def simulated():
    random, n = np.random.default_rng(2), 6000
    frame = pd.DataFrame(
        {
            "body_mass": random.uniform(15, 45, n).round(1),
            "new_drug": random.integers(0, 2, n),
            "sex": random.choice(["female", "male"], n),
            "arm": random.choice(["placebo", "low dose", "high dose"], n),
            "weight": random.uniform(1, 3, n),
        }
    )
    sign = np.where(frame["sex"] == "male", 1, -1)
    log_odds = {
        "bowl": 0.015 * (frame["body_mass"] - 28) ** 2,
        "crossed": sign * frame["new_drug"],
        "fanned": sign * (frame["body_mass"] - 30) / 10,
        "dosed": -1.0 * (frame["arm"] == "high dose"),
    }
    return frame.assign(
        **{name: random.random(n) < 1 / (1 + np.exp(1.5 - x)) for name, x in log_odds.items()}
    )


def recoded(formula, **options):
    rows = pd.read_csv(TRIAL)
    well = (rows["pancreatitis"] == "no") * 1
    rows = rows.assign(
        recovered=well,
        discharged=well,
        status=well.map({0: "dead", 1: "alive"}),
        sex=(rows["sex"] == "male") * 1,
        child=rows.index % 50,
        months=rows["age"] * 12,
        rx=rows["treatment"].replace("placebo", "Obs"),
    )
    reference = {"treatment": "placebo"} if "treatment" in formula else {}
    return lr.fit(formula, rows, reference=reference, **options)


def without_intervals(model):
    """As a penalised fit would be: with rows, but no covariance."""
    fit = model._fit
    limits = dict.fromkeys(fit.info.WITHOUT_SCORING, "estimator")
    lacking = replace(fit.info, inference="none", limits=limits)
    beta = replace(fit.coefficients, root=None)
    return lr.Model(ModelResults(replace(fit, info=lacking, coefficients=beta, profile=None)))


DRUG = {"exposure": "new_drug", "randomised": True}
CASES = {
    "benefit": lambda: (trial(), RANDOMISED),
    "harm": lambda: (two_groups((150, 500), (100, 500)), DRUG | {"follow_up": "30 days"}),
    "observed": lambda: (two_groups((150, 500), (100, 500)), {"exposure": "new_drug"}),
    "unclear": lambda: (two_groups((22, 100), (20, 100)), DRUG),
    "borderline": lambda: (two_groups((1, 10), (5, 10)), DRUG),
    "rare": lambda: (two_groups((40, 20_000), (120, 20_000)), DRUG),
    "nearly all": lambda: (two_groups((9_999, 10_000), (9_000, 10_000)), DRUG),
    "firth": lambda: (two_groups((0, 200), (30, 200)), DRUG),
    "case-control": lambda: (
        two_groups((150, 200), (100, 300), case_control=True),
        {"exposure": "new_drug"},
    ),
    "prevalence": lambda: (
        two_groups((150, 200), (100, 300), case_control=True, prevalence=0.004),
        {},
    ),
    "matched": lambda: (
        lr.fit("case ~ spontaneous + strata(set)", ROOT / "examples/data/infert.csv"),
        {"exposure": "spontaneous"},
    ),
    "no exposure": lambda: (trial(), {}),
    "continuous": lambda: (trial(), {"exposure": "risk_score"}),
    "levels": lambda: (
        lr.fit("dosed ~ arm", simulated(), reference={"arm": "placebo"}),
        {"exposure": "arm", "randomised": True},
    ),
    "curved": lambda: (lr.fit("bowl ~ ns(body_mass, 3)", simulated()), {}),
    "interaction": lambda: (lr.fit("crossed ~ new_drug * sex", simulated()), DRUG),
    "no interaction": lambda: (trial("treatment * sex"), RANDOMISED),
    "slopes": lambda: (lr.fit("fanned ~ body_mass * sex", simulated()), {}),
    "weighted": lambda: (lr.fit("dosed ~ new_drug", simulated(), sampling_weights="weight"), {}),
    "validated": lambda: (
        lr.fit("diabetes ~ glucose + bmi", PIMA),
        {"validation": PIMA.with_name("pima_test.csv")},
    ),
    "refitted": lambda: (trial(), {"validation": TRIAL}),
    "overlap": lambda: (trial(), {"validation": pd.read_csv(TRIAL)[100:]}),
    "good": lambda: (recoded("recovered ~ treatment + risk_score"), RANDOMISED),
    "participle": lambda: (recoded("discharged ~ treatment"), RANDOMISED),
    "coded": lambda: (recoded("status ~ sex", event="alive"), {"exposure": "sex"}),
    "zero": lambda: (recoded("recovered ~ treatment", event=0), RANDOMISED),
    "clustered": lambda: (recoded("pancreatitis ~ treatment", cluster="child"), {}),
    "aliased": lambda: (recoded("pancreatitis ~ age + months"), {"exposure": "months"}),
    "short name": lambda: (
        recoded("pancreatitis ~ rx + age"),
        {"exposure": "rx", "randomised": True},
    ),
    "outside": lambda: (trial(), {"profiles": {"Mrs A": {"age": 99}, "Mr B": {"age": 40}}}),
    "no intervals": lambda: (without_intervals(trial()), RANDOMISED),
    "published": lambda: (
        lr.from_coefficients(
            "death ~ treated + I(age-50)",
            {"Intercept": -2, "treated": 0.7, "I(age-50)": 0.04},
            levels={"treated": [0, 1]},
            ranges={"age": [20, 80]},
        ),
        {"exposure": "treated"},
    ),
}
CAUSE = ["cause", "effect", "or every", "lowers", "raises", "prevent"]
SAYS = {
    "benefit": (
        "For otherwise similar people, the estimated chance of pancreatitis is about 9 in 100 with "
        "indomethacin and 17 in 100 with placebo. That is 8 fewer in 100 with indomethacin "
        "(plausible range: 3 to 14 fewer).",
        "For every 13 people assigned to indomethacin instead of placebo, we expect one fewer to "
        "have pancreatitis",
        "27 of 295 with indomethacin and 52 of 307 with placebo",
        "cause and effect",
        "Given the other factors, the study can neither show nor rule out a link with “Age” or "
        "“Sex”",
        "Age: 20 to 75",
        "untested in new patients",
    ),
    "harm": (
        "chance of stroke within 30 days is about 30 in 100 for “New drug: yes” and 20 in 100",
        "10 more in 100 for “New drug: yes” (plausible range: 5 to 15 more).",
        "For every 10 people assigned to “New drug: yes” instead of “New drug: no”, we expect one "
        "more to have a stroke within 30 days",
    ),
    "observed": ("This is only a link",),
    "unclear": ("The result is unclear", "9 fewer to 13 more", "does not show that there is no"),
    "borderline": ("The result is unclear", "does not show that there is no"),
    "rare": ("about 2 in 1,000 for “New drug: yes” and 6 in 1,000", "4 fewer in 1,000"),
    "nearly all": ("is more than 99 in 100 for",),
    "firth": (
        "is fewer than 1 in 100 for",
        "In one group (New drug: yes), none had a stroke",
        "Firth’s method",
    ),
    "case-control": (
        "The odds for “New drug: yes” are about 6 times those for “New drug: no”",
        "cannot give any one person",
        "250 had a stroke",
    ),
    "prevalence": ("overall chance of stroke is about 4 in 1,000", "did not come from this study"),
    "matched": ("A matched study cannot give", "248 people in 83 matched sets"),
    "no exposure": ("in this study was about 13 in 100 (79 of 602 people)",),
    "continuous": (
        "Higher values of “Risk score” go with a higher",
        "at a value of 3",
        "only a link",
    ),
    "levels": (
        "in 100 with high dose",
        "Compared with “placebo”",
        "High dose 12 fewer (9 to 13 fewer)",
        "Low dose 0.5 fewer (3 fewer to 2 more) unclear",
    ),
    "curved": ("The chance varies with “Body mass”",),
    "interaction": ("it depends on “Sex”", "by “New drug” and “Sex”"),
    "no interaction": ("may vary with “Sex”",),
    "slopes": ("by “Body mass” and “Sex”",),
    "weighted": ("Overall, the estimated chance", "Chances are weighted"),
    "validated": ("tested on 332 people, in data supplied as separate", "found 33 in 100"),
    "overlap": ("untested in new patients", "share records with the study"),
    "good": ("For every 13 people", "we expect one more to recover"),
    "participle": ("chance of “Discharged” is about 91 in 100",),
    "coded": ("survived", "for “Sex: 1” and"),
    "zero": ("chance of “Recovered: 0”",),
    "clustered": ("602 records in 50 groups", "(79 of 602 records)"),
    "aliased": ("cannot tell if the chance of pancreatitis varies with “Months”",),
    "short name": ("for the “Obs” group", "for the “indomethacin” group"),
    "refitted": ("untested in new patients",),
    "outside": ("Mrs A (outside the range studied)", "No one studied had such a value of “Age”"),
    "published": (
        "21 in 100 for “Treated: yes”",
        "example person (Age: 50)",
        "cannot say how sure",
    ),
    "no intervals": ("That is 8 fewer in 100 with indomethacin.", "cannot say how sure"),
}
NEVER_SAYS = {
    **dict.fromkeys(("observed", "unclear", "borderline", "continuous", "no exposure"), CAUSE),
    "case-control": [*CAUSE, " in 100", "150 of 200"],
    "matched": ["case-control", "picked"],
    "clustered": ["602 people"],
    "rare": [" in 100 "],
    "no interaction": ["depends on", "and “Sex”"],
    "no intervals": ["unclear", "lausible", "cause", "or every"],
    "validated": ["untested"],
    "published": ["unclear", "lausible"],
}


@functools.cache
def summary(case):
    model, options = CASES[case]()
    return model.report(audience="clinician", **options)


def text_of(report):
    return " ".join(to_text(report.document).replace("\n! ", " ").split())


@pytest.mark.parametrize("case", CASES)
def test_wording(case):
    text = text_of(summary(case))
    for phrase in SAYS[case]:
        assert phrase in text
    for phrase in NEVER_SAYS.get(case, ()):
        assert phrase not in text
    assert not re.search(r"(?i)\brisks?\b(?! score)|\bcase for|=", text)
    headline = summary(case).document.sections[0].blocks[0].text
    assert len(re.findall(r"\.(?: |$)", headline)) <= 3
    assert len(set(re.findall(r"\d in (1[0,]*0)\b", text))) <= 1
    assert not re.search(r"(?<![\d,])0 in 1|\b100 in 100\b|to 100 in 100\b", text)


@pytest.mark.parametrize("language", ["es", "de"])
@pytest.mark.parametrize("case", CASES)
def test_a_translation_has_the_same_numbers_and_no_english(case, language):
    model, options = CASES[case]()
    report = model.report(audience="clinician", language=language, **options)
    text = text_of(report)
    assert not re.search(r"(?i)\b(the|of|and|or|with|for|yes|people|than|is|to)\b", text)
    english = set(re.findall(r"\d[\d.,]*\d|\d", text_of(summary(case))))
    ours = {x.translate(str.maketrans(".,", ",.")) for x in re.findall(r"\d[\d.,]*\d|\d", text)}
    assert ours == english


@pytest.mark.parametrize("case", ["benefit", "curved", "firth", "published"])
def test_no_jargon_or_column_name_is_shown(case):
    page = lxml.html.fromstring(summary(case).to_html())
    shown = page.xpath("//text()[not(parent::script or parent::style)] | //@aria-label")
    assert not re.findall(
        r"[_~=]|odds|coefficient|p-value|\bI\(|\bns\(|\bnan\b|None", " ".join(shown)
    )


def syllables(word):
    """Runs of vowels, less a silent ending. A number counts as two."""
    if word[0].isdigit():
        return 2
    stem = re.sub(r"(?<=[^aeiouyl])e$|(?<=[^aeiouytd])ed$", "", word.lower())
    return max(len(re.findall("[aeiouy]+", stem)), 1)


def flesch_kincaid(text):
    words = re.findall(r"\d[\d,.]*|[^\W\d]+(?:’s)?", text)
    sentences = len(re.findall(r"[.?!](?: |$)", text))
    return 0.39 * len(words) / sentences + 11.8 * sum(map(syllables, words)) / len(words) - 15.59


@pytest.mark.parametrize("case", CASES)
def test_prose_reads_at_grade_9_or_below(case):
    prose = []
    for block in (block for section in summary(case).document.sections for block in section.blocks):
        if isinstance(block, Paragraph | Callout):
            prose.append(block.text)
        elif isinstance(block, Bullets):
            prose += [item.text for item in block.items]
        elif isinstance(block, Figure):
            prose.append(block.caption)
    assert flesch_kincaid(" ".join(prose)) <= 9


def test_the_readability_formula_tells_hard_from_easy():
    assert flesch_kincaid("The cat sat on the mat.") == pytest.approx(-1.45)
    assert (
        flesch_kincaid(
            "The Australian platypus is seemingly a hybrid of a mammal and reptilian creature."
        )
        > 9
    )


@pytest.mark.parametrize("case", ["benefit", "harm", "unclear", "borderline", "rare", "firth"])
def test_both_audiences_call_the_same_results_unclear(case):
    model, options = CASES[case]()
    analyst = model.report(sections=["key-results"], **options).to_markdown()
    assert ("result is unclear" in analyst) == ("result is unclear" in text_of(summary(case)))


@functools.cache
def hundred():
    return Scale(trial()._context({}), 100)


@settings(derandomize=True, deadline=None)
@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99), st.floats(1e-6, 0.2))
def test_rounded_risks_difference_and_range_agree(high, low, margin):
    scale, gap = hundred(), high - low
    margin = min(margin, 1 - abs(gap))
    risks = [Estimate(risk, np.nan, np.nan) for risk in (high, low)]
    said = scale.difference(Absolute(None, *risks, Estimate(gap, gap - margin, gap + margin), None))
    shown = float(said["size"].lstrip("<")) * (1 if said["more"] else -1)
    subtracted = scale.people(high) - scale.people(low)
    assert shown == subtracted or (abs(shown) <= 1 and abs(shown - 100 * gap) <= 0.1)
    limits = str(said["limits"])
    ends = [
        float(match[0]) * (1 if re.search("more|fewer", limits[match.end() :])[0] == "more" else -1)
        for match in re.finditer(r"[\d.]+", limits)
    ]
    assert min(ends) <= shown <= max(ends) or said["size"] == "<0.1"
    assert abs(min(ends) - 100 * (gap - margin)) <= 1 and abs(max(ends) - 100 * (gap + margin)) <= 1


@pytest.mark.parametrize(
    ("risk", "said"),
    [
        ((0.009, 0.0057, 0.014), "0.6 to 1.4 in 100"),
        ((0.123, 0.1226, 0.1234), "12 to 12.4 in 100"),
        ((0.01, 0.0002, 0.05), "<0.1 to 5 in 100"),
        ((0.99, 0.9, 0.997), "90 to 99.7 in 100"),
    ],
)
def test_a_range_shows(risk, said):
    assert str(hundred().span(Estimate(*risk))) == said


def test_a_difference_from_fewer_than_one_is_not_a_subtraction():
    risks = [Estimate(risk, np.nan, np.nan) for risk in (0.004, 0.156)]
    said = hundred().difference(Absolute(None, *risks, Estimate(-0.152, -0.2, -0.1), None))
    assert said["size"] == "15"


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("a sore throat", "had a sore throat"),
        ("preterm birth", "had preterm birth"),
        ("quitting smoking", "had the outcome “quitting smoking”"),
        ("return to work", "had the outcome “return to work”"),
        ("death", "fewer than 5 survived"),
        ("bleeding", "had bleeding"),
        (" ", "did not have this outcome"),
    ],
)
def test_an_event_is_quoted_unless_one_can_have_it(event, said):
    model = two_groups((97, 100), (50, 100))
    assert said in text_of(model.report(audience="clinician", event_name=event))


@pytest.mark.parametrize(
    ("column", "levels", "title"),
    [
        ("ESR", ["ESR < 20", "ESR > 20"], "“ESR > 20”"),
        ("stroke", ["no stroke", "stroke"], "stroke"),
        ("outcome", [0, 1], "the outcome"),
        ("weight", ["normal", "low"], "“Weight: low”"),
    ],
)
def test_an_unnamed_outcome_is_not_named_twice(column, levels, title):
    model = lr.fit(f"{column} ~ 1", pd.DataFrame({column: levels * 20}), event=levels[1])
    assert model.report(audience="clinician").document.title == f"The chance of {title}"


def test_german_declines_none_of_the_users_words():
    arms = {"new_drug": {0: "übliche Pflege", 1: "neue Salbe"}}
    options = {"language": "de", "event_name": "Tod", "level_labels": arms, **DRUG}
    text = text_of(CASES["harm"]()[0].report(audience="clinician", **options))
    assert "in der Gruppe „neue Salbe“ statt „übliche Pflege“" in text
    assert not re.search("(?<!„)(Tod|neue Salbe|übliche Pflege)", text)


def test_only_a_field_where_the_mark_for_thousands_is_ambiguous_warns_of_it():
    rows = pd.read_csv(TRIAL).eval("mass = age * 100").eval("marker = 1.1 ** age")
    model = lr.fit("pancreatitis ~ mass + marker + risk_score", rows)
    (section,) = model.report(audience="clinician", sections=["calculator"]).document.sections
    found = [
        ("thousands" in each.not_a_number, each.is_grouped) for each in section.blocks[0].fields
    ]
    assert found == [(False, True), (True, False), (False, False)]


def test_a_range_that_disagrees_with_the_odds_ratio_says_so():
    text = text_of(two_groups((5, 14), (6, 6)).report(audience="clinician", **DRUG))
    assert (
        "result is unclear" in text and "another test of the same data finds a difference" in text
    )


def test_an_assumed_prevalence_is_stated_beside_the_risks_that_rest_on_it():
    model, _ = CASES["prevalence"]()
    report = model.report(audience="clinician", exposure="new_drug", sections=["answer"])
    assert "assume an overall chance of about 4 in 1,000" in text_of(report)


def names_of(model, **options):
    return [section.name for section in model.report(**options).document.sections]


def test_sections_are_chosen_but_findings_stay():
    model, _ = CASES["firth"]()
    chosen = functools.partial(names_of, model, audience="clinician")
    assert chosen(sections=["study", "answer"]) == ["findings", "study", "answer"]
    assert chosen(sections=["answer"], calculator=True) == ["answer", "findings", "calculator"]
    assert "calculator" in chosen() and "calculator" not in chosen(calculator=False)
    with pytest.raises(lr.LogitReportError, match='no "odds-ratios"'):
        chosen(sections=["odds-ratios"])


def test_analysts_get_a_calculator_on_request():
    model, _ = CASES["harm"]()
    assert "calculator" not in names_of(model)
    assert "calculator" in names_of(model, calculator=True)


def test_a_case_control_sample_gets_no_calculator():
    model, _ = CASES["case-control"]()
    html = model.report(audience="clinician", calculator=True).to_html()
    assert "data-calculator" not in html and "There is no calculator" in html


@pytest.mark.parametrize("language", ["en-GB", "es", "de"])
def test_every_finding_has_plain_words(language):
    source = "".join(path.read_text("utf-8") for path in (ROOT / "logitreport").rglob("*.py"))
    codes = set(re.findall(r'(?:Finding| add)\(\s*"(\w+)"', source))
    worded = re.findall(r"macro (\w+)", (ROOT / "templates/text/findings.jinja").read_text("utf-8"))
    codes |= {each for each in worded if "_" in each and f'"{each}"' in source}
    codes.remove("without_counts")  # It stands in for any finding's details.
    file = ROOT / "templates/text" / language.removesuffix("en-GB") / "clinician.jinja"
    titles, _, texts = (
        file.read_text("utf-8").partition("macro finding_title(")[2].partition("macro finding(")
    )
    lacking = [f"the title of {code}" for code in codes if f'"{code}":' not in titles]
    # The general advice is all that there is to say of these.
    general = {"not_fitted", "imputation_unsettled", "looks_matched"}
    lacking += [f"the text of {code}" for code in codes - general if f'"{code}"' not in texts]
    assert len(codes) > 12 and not lacking, f"{file} lacks {', '.join(sorted(lacking))}"


@pytest.mark.parametrize("right", ["sex", "age", "treatment + age + sex + risk_score"])
def test_separate_rows_are_not_taken_for_fitted_ones(right):
    rows = pd.read_csv(TRIAL)
    model = lr.fit(f"pancreatitis ~ {right}", rows[::2])
    report = model.report(audience="clinician", validation=rows[1::2], sections=["limits"])
    assert "tested on 301 people" in text_of(report)


def test_the_calculator_offers_only_the_steps_of_a_short_scale():
    rows = pd.read_csv(TRIAL)
    model = lr.fit("pancreatitis ~ stage + age", rows.assign(stage=rows.index % 3 + 1))
    (section,) = model.report(audience="clinician", sections=["calculator"]).document.sections
    stage, age = section.blocks[0].fields
    assert (stage.choices, age.choices) == ((("1", 1), ("2", 2), ("3", 3)), ())


def test_analysts_are_told_of_shared_rows_too():
    model, options = CASES["overlap"]()
    assert "no independent test" in text_of(model.report(sections=["validation"], **options))
