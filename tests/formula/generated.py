"""Random formulas, sensible and not, over a frame of awkward columns."""

import numpy as np
import pandas as pd


def awkward_frame(rows=60):
    rng = np.random.default_rng(5)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 2, rows),
            "age": rng.integers(20, 90, rows).astype("int8"),
            "x": np.where(np.arange(rows) % 11, rng.normal(size=rows), np.nan),
            "k": rng.integers(1, 4, rows),
            "g": rng.choice(np.array(["a", "b", "c", None]), rows),
            "b": rng.choice(np.array([True, False, None]), rows),
            "o": pd.Categorical(rng.choice(["lo", "hi"], rows), ["lo", "mid", "hi"], ordered=True),
            "codes": pd.Categorical(rng.choice([10, 20, 30], rows)),
            "same": 3.0,
            "empty": np.nan,
            "huge": rng.random(rows) * 1e90,
            "tiny": rng.random(rows) * 1e-90,
            "log": rng.random(rows),
            "a b": rng.choice(["1", "2"], rows),
        }
    )


COLUMNS = ["age", "x", "k", "g", "b"] * 3
COLUMNS += ["o", "codes", "same", "empty", "huge", "tiny", "log", "`a b`"]
CONSTANTS = ["0", "1", "2", "3", "4", "-1", "0.5", "50", "1e300", "Inf", "NA", "TRUE", "F", "pi"]
CONSTANTS += ['"a"', '"lo"', '"1"', '""', "c(1, 2)", 'c("a", "b")', "c(0, 40, 60, Inf)", "1:3"]
CONSTANTS += ["c(NA, 1)", "c(30, 50, 70)", "c(1, 1, 1)", "c(TRUE, FALSE)"]
OPERATORS = ["+", "-", "*", "/", "^", "%%", "%/%", "%in%", "==", "!=", "<", ">=", "&", "|", ":"]
ARGUMENTS = {
    **dict.fromkeys(["I", "as.numeric", "is.na", "exp", "sqrt", "abs", "floor", "log1p"], ()),
    **dict.fromkeys(["mean", "median", "sd", "min", "center", "offset"], ()),
    **dict.fromkeys(["pmin", "ifelse", "c", "seq"], ("", "")),
    "log": ("base",),
    "round": ("digits",),
    "quantile": ("probs",),
    "scale": ("center", "scale"),
    "factor": ("levels", "labels"),
    "relevel": ("ref",),
    "cut": ("breaks", "labels", "include.lowest", "right"),
    "poly": ("degree", "raw"),
    "ns": ("df", "knots", "intercept", "Boundary.knots"),
    "bs": ("df", "knots", "degree"),
    "rcs": ("parms",),
}


def call(random, depth):
    name = random.choice(list(ARGUMENTS))
    arguments = [expression(random, depth - 1)]
    for keyword in ARGUMENTS[name]:
        if random.random() < (0.8 if len(arguments) == 1 or not keyword else 0.25):
            value = random.choice(CONSTANTS) if keyword else expression(random, depth - 1)
            arguments.append(f"{keyword} = {value}" if keyword else value)
    return f"{name}({', '.join(arguments)})"


def expression(random, depth):
    draw = random.random()
    if depth <= 0 or draw < 0.35:
        return random.choice(COLUMNS if random.random() < 0.85 else CONSTANTS)
    if draw < 0.65:
        return call(random, depth)
    if draw < 0.7:
        return random.choice("-!") + expression(random, depth - 1)
    right = random.choice(CONSTANTS) if draw < 0.88 else expression(random, depth - 1)
    return f"({expression(random, depth - 1)} {random.choice(OPERATORS)} {right})"


def terms(random, depth):
    draw = random.random()
    if depth > 0 and draw < 0.4:
        operator = random.choice(["+", "+", "*", ":", "/", "-", "%in%"])
        return f"({terms(random, depth - 1)} {operator} {terms(random, depth - 1)})"
    if draw < 0.6:
        return random.choice([*COLUMNS, "0", "1"])
    return call(random, 2) if draw < 0.85 else f"I({expression(random, 3)})"


def any_formula(random):
    draw = random.random()
    left = "y" if draw < 0.85 else expression(random, 2)
    if draw > 0.96:
        left = f"cbind({left}, {expression(random, 1)})"
    return f"{left} ~ {terms(random, 2)}"


def mangled(random, formula):
    place = random.randrange(len(formula))
    sign = random.choice([*"()[]`'\"\\,=~.#^$\n\0é٣²", "", "::", "minus(", "\ud800"])
    return formula[:place] + sign + formula[place + random.randrange(2) :]
