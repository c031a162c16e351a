import numpy as np
import pandas as pd
import pyreadstat
import pytest

import logitreport as lr
from tests.cases import agree
from tests.formula.frames import refusal
from tests.samples import two_arms


def events(other, event_value, **options):
    """Three rows hold `event_value` and five hold `other`."""
    return lr.fit("y ~ 1", {"y": [event_value] * 3 + [other] * 5}, **options).n_events


@pytest.mark.parametrize(
    "values",
    [
        (0, 1),
        (False, True),
        ("no", "yes"),
        ("NO", "Yes"),
        ("false", "TRUE"),
        ("0", "1"),
        ("N", "Y"),
        ("f", "t"),
        ("Unchecked", "Checked"),
        ("No", "y"),
    ],
)
def test_usual_codings_need_nothing(values):
    assert events(*values) == 3


@pytest.mark.parametrize("values", [("N", "Y"), ("F", "T"), ("Unchecked", "Checked")])
def test_a_usual_coding_names_the_event_and_serves_for_new_rows(values):
    data = pd.DataFrame({"death": [0, 0, 1, 0, 1, 1], "x": range(6)})
    coded = data.assign(death=np.take(values, data["death"]))
    model, plain = lr.fit("death ~ x", coded), lr.fit("death ~ x", data)
    assert "relates the odds of death to x" in model.report(sections=["overview"]).to_html()
    pd.testing.assert_frame_equal(model.performance(data), plain.performance(coded))


@pytest.mark.parametrize("dtype", [object, "category"])
def test_yes_and_no_may_mix_their_case(dtype):
    values = pd.Series(["yes", "Yes", "YES", "no", "No"], dtype=dtype)
    model = lr.fit("y ~ 1", {"y": values})
    assert (model.n, model.n_events) == (5, 3)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ((1, 2), "1 or 2"),
        (("alive", "dead"), '"alive" or "dead"'),
        (("N", "T"), '"N" or "T"'),
        (("F", "M"), '"F" or "M"'),
        ((-1, 1), "-1 or 1"),
    ],
)
def test_other_values_are_listed_and_need_event(values, words):
    message = refusal(events, *values)
    assert words in message
    assert "--event" in message and "event=" not in message
    assert [events(*values, event=value) for value in values] == [5, 3]


@pytest.mark.parametrize(
    ("values", "event"),
    [
        ((1, 2), "2"),
        ((1, 2), "02"),
        ((1, 2), np.float32(2)),
        (("01", "02"), 2),
        (("alive", "dead"), " Dead"),
        (("vivant", "d\u00e9c\u00e9d\u00e9"), "de\u0301ce\u0301de\u0301"),
        ((False, True), 1),
        ((True, False), "false"),
        ((0, 1), True),
        (("no", "yes"), True),
        (("yes", "no"), 0),
    ],
)
def test_spellings_of_the_event(values, event):
    assert events(*values, event=event) == 3


@pytest.mark.parametrize(("values", "event"), [((1, 2), 0), ((1, 2), True), (("a", "b"), "c")])
def test_an_event_that_never_occurs(values, event):
    assert "is never" in refusal(events, *values, event=event)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([0, 1, 2], "has more: 0, 1, 2. Say what the event is, as in y == VALUE ~"),
        (["yes", "no", "maybe"], '"maybe", "no", "yes"'),
        (list(range(101)), "as in y > CUTOFF ~"),
        ([0, 0, None], "is 0 in every row"),
        ([1, 1, 1], "is 1 in every row"),
    ],
)
def test_three_values_or_one_are_refused(values, words):
    assert words in refusal(lr.fit, "y ~ 1", {"y": values})
    assert words in refusal(lr.fit, "y ~ 1", {"y": values}, event=values[0])


@pytest.fixture(params=["sav", "dta"])
def labelled(request, tmp_path):
    def fit(labels, **options):
        """The first code has five rows, and the second three."""
        path = tmp_path / f"trial.{request.param}"
        frame = pd.DataFrame({"y": np.repeat(list(labels), [5, 3])})
        write = getattr(pyreadstat, f"write_{request.param}")
        write(frame, str(path), variable_value_labels={"y": labels})
        return lr.fit("y ~ 1", path, **options).n_events

    return fit


def test_labelled_outcomes(labelled):
    assert labelled({0: "Alive", 1: "Dead"}) == 3
    assert labelled({1: "Yes", 2: "No"}) == 5
    assert labelled({1: "No", 2: "Yes"}, event=True) == 3
    assert labelled({1: "Alive", 2: "Dead"}, event="dead") == 3
    assert labelled({1: "Alive", 2: "Dead"}, event=2) == 3


@pytest.mark.parametrize("labels", [{0: "Yes", 1: "No"}, {1: "Alive", 2: "Dead"}])
def test_labels_that_leave_the_event_open(labelled, labels):
    assert "Say which is the event" in refusal(labelled, labels)


@pytest.mark.parametrize(
    ("counts", "options", "words"),
    [
        ([1, 0.5], {}, "row 2 of the data gives 0.5"),
        ([1, -1], {}, "from 0 up"),
        ([0, 0], {}, "no events"),
        ([1, 2], {"event": 1}, "Drop event"),
    ],
)
def test_wrong_counts(counts, options, words):
    assert words in refusal(lr.fit, "cbind(a, b) ~ 1", {"a": counts, "b": [3, 4]}, **options)


@pytest.mark.parametrize(
    "left", ['relevel(factor(y), ref="yes")', 'factor(y, levels=c("yes", "no"))']
)
def test_an_order_in_the_formula_that_puts_yes_first_needs_event(left):
    data = {"y": ["yes", "no", "no", "yes", "no", "no"], "x": [1, 2, 3, 4, 5, 6]}
    with pytest.raises(lr.LogitReportError, match='R would take "no"'):
        lr.fit(f"{left} ~ x", data)
    assert lr.fit(f"{left} ~ x", data, event="no").n_events == 4
    assert lr.fit('factor(y, levels=c("no", "yes")) ~ x', data).n_events == 2


@pytest.mark.parametrize(
    ("term", "remedy"),
    [
        ("as.character(x)", "factor(x)"),
        ("factor(x, exclude=NULL)", 'ifelse(is.na(x), "not known", x)'),
    ],
)
def test_r_idioms_that_are_not_available_get_a_remedy_that_works(term, remedy):
    data = {"y": [0, 1, 1, 0] * 6, "x": ["1", "2", None] * 8}
    with pytest.raises(lr.LogitReportError) as caught:
        lr.fit(f"y ~ {term}", data)
    assert remedy in str(caught.value)
    assert lr.fit(f"y ~ {remedy}", data).n == (24 if "is.na" in remedy else 16)


def test_true_is_the_event():
    model = lr.fit("y ~ t", two_arms((2, 10), (5, 10)).astype({"y": bool}))
    agree(model.odds_ratios()["estimate"], [4])


def test_an_outcome_coded_otherwise_than_0_and_1_is_not_guessed():
    data = two_arms((2, 10), (5, 10)).assign(y=lambda frame: frame["y"] + 1)
    with pytest.raises(lr.LogitReportError, match="event"):
        lr.fit("y ~ t", data)
    agree(lr.fit("y ~ t", data, event=2).odds_ratios()["estimate"], [4])
    data.loc[0, "y"] = 0
    with pytest.raises(lr.LogitReportError, match=r"0.*1.*2"):
        lr.fit("y ~ t", data)


def test_yes_is_the_event_though_a_factor_lists_it_first():
    y = pd.Categorical(["Yes", "No", "No"], ["Yes", "No"])
    assert lr.fit("y ~ 1", pd.DataFrame({"y": y})).n_events == 1
