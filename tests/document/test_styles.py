import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from logitreport.document.styles import STYLES
from logitreport.document.wording import wording_for

DEFAULT, JAMA, NEJM, LANCET = ALL = [wording_for(style=name).style for name in STYLES]
styles = st.sampled_from(ALL)
seeded = settings(derandomize=True, deadline=None)


def read(text):
    text = text.replace("×10", "e").translate(
        str.maketrans("−·⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-.-0123456789", ",\u202f<>%")
    )
    return float(text)


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (DEFAULT.number(-0.0), "0.00"),
        (DEFAULT.number(-0.0004), "−0.0004"),
        (DEFAULT.number(math.nan), "—"),
        (DEFAULT.significant(-2.0), "−2"),
        (DEFAULT.significant(2005), "2005"),
        (DEFAULT.significant(1.5e-9), "1.5×10⁻⁹"),
        (DEFAULT.count_percent(27, 295), "27 (9.2%)"),
        (DEFAULT.interval(0.1, -0.2, 0.4), "0.10 (−0.20 to 0.40)"),
        (DEFAULT.ratio_interval(1.0004, 1.0002, 1.0006), "1.0004 (1.0002–1.0006)"),
        (DEFAULT.ratio_interval(9, 1.5, math.inf), "9.00 (1.50 to ∞)"),
        (DEFAULT.ratio_interval(2, None, math.nan), "2.00"),
        (JAMA.ratio_interval(0.78, 0.65, 0.94), "0.78 (0.65-0.94)"),
        (JAMA.p_statement(1e-30), "P < .001"),
        (JAMA.p_value(0.046), ".046"),
        (NEJM.p_statement(0.034), "P=0.03"),
        (LANCET.p_statement(0.00234), "p=0·0023"),
    ],
)
def test_worked_values(printed, expected):
    assert printed == expected


@seeded
@given(styles, st.floats(-1e300, 1e300))
def test_a_number_keeps_its_sign(style, x):
    for text in (style.number(x), style.significant(x)):
        assert (read(text) > 0, text.startswith("−")) == (x > 0, x < 0)


@seeded
@given(styles, st.floats(0, 1) | st.floats(0.0499, 0.0501))
def test_a_p_value_stays_on_its_side(style, p):
    text = style.p_value(p)
    assert (read(text) < 0.05 or text.startswith("<")) == (p < 0.05)
    assert 0 < read(text) < 1


@seeded
@given(styles, st.floats(0, 1))
def test_a_risk_is_never_certain(style, p):
    assert 0 < read(style.risk(p)) < 100


@seeded
@given(styles, st.floats(-30, 30) | st.floats(-0.01, 0.01), st.floats(1e-7, 3))
def test_a_ratio_excludes_one_as_its_limits_do(style, centre, half):
    values = [math.exp(centre + side * half) for side in (0, -1, 1)]
    estimate, low, high = map(read, style.ratio_parts(*values))
    assert 0 < low < estimate < high
    assert (low > 1, high < 1) == (values[1] > 1, values[2] < 1)
