"""Documents built by hand. Their numbers are made up: only their shapes matter."""

import numpy as np
import pandas as pd

from logitreport.document.blocks import (
    Bullets,
    Callout,
    Document,
    Equation,
    Facts,
    Figure,
    Header,
    Heading,
    Paragraph,
    Row,
    Section,
    Summand,
    Table,
)
from logitreport.document.wording import wording_for
from logitreport.plots import canvas, theme

STYLE = wording_for().style
HOSTILE = (
    "<script>alert(1)</script> & <b>x</b> &amp;",
    "**bold** _it_ `code` [a](b) ![c](d) ~~no~~ a^2^ @cite",
    "{{ 7 * 7 }} {% raw %} {# x #}",
    "a|b \\| c\\",
    "$5 to $10, or $x^2$",
    '_年齢 العمر Возраст id="a" url(#b)',
    "=SUM(A1)",
)


def curve(label="Age, years", groups=("Placebo", "Indomethacin")):
    age = np.linspace(19, 90, 80)
    with canvas.panels(STYLE) as (figure, (axes,)):
        entries = []
        for index, group in enumerate(groups):
            risk = 1 / (1 + np.exp(0.4 + 0.7 * index + 0.025 * age))
            (line,) = axes.plot(age, risk, linestyle=theme.DASHES[index % 4])
            axes.fill_between(age, risk * 0.7, risk * 1.35, alpha=theme.BAND_OPACITY, linewidth=0)
            entries.append((line, group))
        axes.set(xlabel=label, ylabel="Probability of pancreatitis", ylim=(0, None))
        axes.grid(axis="y")
        canvas.legend(figure, entries)
    return figure


def odds_table(name, variables):
    random = np.random.default_rng(1)

    def cells():
        estimate, width = np.exp(random.normal(0, 1.3)), np.exp(random.uniform(0.2, 0.9))
        return STYLE.ratio_interval(estimate, estimate / width, estimate * width), STYLE.p_value(
            random.uniform() ** 5
        )

    rows = []
    for variable, (reference, *levels) in variables.items():
        rows.append(Row((variable, "", "", "", "", ""), "group"))
        rows.append(Row((reference, "52/307", "1 (reference)", "", "1 (reference)", ""), "member"))
        rows += [
            Row((level, f"{random.integers(2, 130)}/295", *cells(), *cells()), "member")
            for level in levels
        ]
    rows.append(Row(("Age, per 10 years", "", *cells(), *cells())))
    headers = [Header("Variable", "text"), Header("Events/N")]
    for group in ("Crude", "Adjusted"):
        headers += [Header("Odds ratio (95% CI)", group=group), Header("p-value", group=group)]
    notes = ("CI, confidence interval. Crude and adjusted models use the same 602 rows.",)
    return Table(name, "Odds ratios for pancreatitis", tuple(headers), tuple(rows), notes)


def article():
    summary = (
        Paragraph(
            "The odds of pancreatitis were lower with indomethacin than with placebo: odds ratio "
            "0.47 (0.28–0.77), adjusted for age and sex.",
            role="answer",
        ),
        Facts(
            (
                ("Rows used", "602"),
                ("Events", "79 (13.1%)"),
                ("Dropped", "0"),
                ("AUC", "0.66 (0.60–0.73)"),
            )
        ),
        Callout(
            "Few events at one site", "One site has 3 rows, so its interval is wide.", "warning"
        ),
    )
    equation = Equation(
        (
            Summand(True, "2.13"),
            Summand(True, "0.761", ("[arm = indomethacin]",)),
            Summand(False, "0.04", ("(age − 50)",)),
            Summand(False, "0.0123", ("[sex = male]", "(age − 50)")),
        )
    )
    coefficients = Table(
        "coefficients",
        "Coefficients on the log-odds scale",
        (Header("Term", "text"), Header("Estimate"), Header("Standard error"), Header("p-value")),
        (
            Row(("Intercept", "−12.13", "10.52", "<0.001")),
            Row(("arm[indomethacin]", "−0.76", "0.26", "0.003")),
            Row(("I(age-50)", "0.04", "0.009", "0.52")),
        ),
    )
    reading = (
        Heading("Assumptions"),
        Bullets(
            (
                Paragraph("Each row either had the event or did not.", lead="Binary outcome."),
                Paragraph("One row's outcome says nothing about another's.", lead="Independence."),
            )
        ),
        Paragraph("The model is event ~ arm * age_years + I(age^2).", role="note"),
    )
    variables = {"Arm": ("Placebo", "Indomethacin"), "Site": ("North", "South", "East")}
    figure = Figure("curve-age", "Predicted risk by age, for women.", "Risk falls with age.", curve)
    estimates = pd.DataFrame({"estimate": [0.1 + 0.2]}, index=pd.Index(["age"], name="term"))
    return Document(
        "Pancreatitis after ERCP, by treatment, age and sex",
        "Logistic regression: pancreatitis ~ arm + sex * I(age-50)",
        (
            Section("summary", "", summary),
            Section("odds-ratios", "Odds ratios", (odds_table("odds-ratios", variables),)),
            Section("curves", "Predicted risk", (figure,)),
            Section("model", "The model", (equation, coefficients), {"coefficients": estimates}),
            Section("reading", "How to read this", reading),
        ),
        software={"logitreport": "1.0"},
    )


def crowded():
    """Forty rows of long labels, and a table of many columns."""
    levels = (
        "No previous procedure recorded at any participating hospital",
        "Sphincterotomy_with_pancreatic_duct_stent_placement_and_balloon_dilation",
        "Two or more earlier episodes that needed admission",
    )
    variables = {
        f"History of pancreatic or biliary disease, as recorded at visit {n}": levels
        for n in range(10)
    }
    wide = Table(
        "wide",
        "Nine columns",
        (Header("Profile", "text"), *(Header(f"Measure {n} (95% CI)") for n in range(8))),
        (Row(("Treated woman of sixty", *["−10.25 (−12.50 to −8.75)"] * 8)),) * 3,
    )
    return Document(
        "Crowded", "", (Section("tables", "Tables", (odds_table("long", variables), wide)),)
    )


def holding(text):
    """The text in every place that a document has for some."""
    blocks = (
        Paragraph(text),
        Paragraph(text, lead=text),
        Heading(text),
        Bullets((Paragraph(text),)),
        Callout(text, text, "serious"),
        Facts(((text, text),)),
        Equation((Summand(False, "1", (text,)),)),
        Table(
            "table",
            text,
            (Header(text, "text"), Header(text, group=text)),
            (Row((text, text), "group"), Row((text, text), "member"), Row((text, text))),
            (text,),
        ),
        Figure("figure", text, text, lambda: curve(text, (text,))),
    )
    return Document(text, text, (Section("only", text, blocks),))
