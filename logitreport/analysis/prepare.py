"""From a formula and data to a frozen design and its sample."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from logitreport.analysis.census import Census, Recipe
from logitreport.analysis.outcome import freeze_outcome, with_event
from logitreport.analysis.sample import CLUSTER, Sample, Totals, encode_chunk
from logitreport.data.blocks import in_blocks
from logitreport.data.levels import check_levels
from logitreport.data.partitions import open_tables
from logitreport.data.table import Categories, Numbers, Request, Table
from logitreport.errors import DataError, FormulaError, OptionError, listed, suggestion
from logitreport.formula.design import Predictor, freeze_design
from logitreport.formula.evaluate import by_level, label_of
from logitreport.formula.freeze import plain_name
from logitreport.formula.functions import FACTOR_FUNCTIONS
from logitreport.formula.learn import Learner, Levels, refuse_many_levels
from logitreport.formula.syntax import Call, Name, Node, Scalar, names_in, parse, walk
from logitreport.formula.terms import DOT, expand
from logitreport.options import FitOptions
from logitreport.rows.source import Source, add


class Prepared(NamedTuple):
    recipe: Recipe
    sample: Sample
    level_counts: dict[str, dict[str, tuple[float, float]]]
    """Events and non-events by level, for each predictor that has levels."""
    head: Table
    knot_rank_error: float


def _request(left: Node, right: Node, options: FitOptions) -> Request:
    has_dot = DOT in walk(right)
    if DOT in walk(left):
        raise FormulaError('The outcome cannot be ".". Name its column.')
    mentioned = [name for name in names_in(right) if name != "."]
    # With a dot standing for the other names, those left out are the ones that were subtracted.
    expansion = expand(right, [*mentioned, "\0a", "\0b"] if has_dot else ())
    used = names_in(left, *expansion.predictors, *expansion.offsets)
    if any(DOT in walk(node) for node in (*expansion.predictors, *expansion.offsets)):
        raise FormulaError('A "." cannot stand inside a function. Name the columns.')
    names = [name for name in (*used, *options.design_columns) if not name.startswith("\0")]
    factors = {
        node.arguments[0].name
        for node in (*walk(left), *walk(right))
        if isinstance(node, Call)
        and plain_name(node.function) in FACTOR_FUNCTIONS
        and node.arguments
        and isinstance(node.arguments[0], Name)
    }
    return Request(
        tuple(dict.fromkeys(names)),
        everything=has_dot,
        skipped=frozenset(mentioned).difference(names),
        factors=frozenset(factors | ({options.cluster} if options.cluster else set())),
        predictors=frozenset(p.name for p in expansion.predictors if isinstance(p, Name)),
        sheet=options.sheet,
        missing=options.missing,
    )


def prepare(formula: str, data: object, options: FitOptions) -> Prepared:
    left, right = parse(formula)
    request = _request(left, right, options)
    tables, head = open_tables(data, request, options.scheduler)
    reserved = {*names_in(left), *options.design_columns}
    dot = [name for name in (*head.columns, *sorted(request.skipped)) if name not in reserved]
    expansion = expand(right, dot)
    outcome_names = names_in(left)
    if len(outcome_names) == 1 and outcome_names[0] in names_in(
        *expansion.predictors, *expansion.offsets
    ):
        raise FormulaError(
            f'"{outcome_names[0]}" is the outcome, so it cannot predict itself. '
            "Remove it from the right side."
        )
    blocks = _blocks(tables, options.cluster)
    learner = Learner(blocks, options.frequency_weights)
    recipe = Recipe(freeze_outcome(left, learner), freeze_design(expansion, learner), options)
    complete, census = _count(blocks, recipe, head.source)

    outcome = with_event(recipe.outcome, census.outcome, options.event)
    levels = {
        index: functools.reduce(add, each.values()) for index, each in census.levels.items() if each
    }
    if not tables.in_memory:
        _check_merged_levels(recipe, levels, request, head.source)
    predictors = [
        _with_levels(predictor, levels.get(index), options.reference)
        for index, predictor in enumerate(recipe.design.predictors)
    ]
    recipe = Recipe(outcome, replace(recipe.design, predictors=tuple(predictors)), options)
    _check_reference(
        options.reference, recipe, {predictors[i].expression: levels[i] for i in levels}
    )
    level_counts = {
        predictors[index].text: {
            label: _by_outcome(recipe, {k: v.counts.get(label, 0) for k, v in groups.items()})
            for label in levels[index].labels()
        }
        for index, groups in census.levels.items()
        if not census.continuous.get(index)
        and (predictors[index].levels or len(levels[index].labels()) == 2)
    }
    sample = _sample(complete, census, recipe)
    return Prepared(recipe, sample, level_counts, head, max(learner.rank_errors, default=0.0))


def sample_for(recipe: Recipe, tables: Source[Table], source: str) -> Sample:
    """New rows under a design that is already frozen."""
    complete, census = _count(_blocks(tables, recipe.options.cluster), recipe, source)
    if not recipe.outcome.other:
        outcome = with_event(recipe.outcome, census.outcome, recipe.outcome.event or None)
        recipe = replace(recipe, outcome=outcome)
    return _sample(complete, census, recipe)


def _blocks(tables: Source[Table], cluster: str | None) -> Source[Table]:
    def with_cluster_numbers(table: Table) -> Table:
        column = table.columns[cluster or ""]
        if isinstance(column, Categories):
            # A hash numbers a cluster alike in every partition; 62 bits of it are a finite float.
            hashes = pd.util.hash_array(np.array(column.levels, object)) >> np.uint64(2)
            column = Numbers(by_level(column, hashes.view(float), np.nan))
        return table.with_columns({CLUSTER: column})

    return (tables.map(with_cluster_numbers) if cluster else tables).split(in_blocks).keep()


def _count(blocks: Source[Table], recipe: Recipe, source: str) -> tuple[Source[Table], Census]:
    complete = blocks.map(recipe.complete).keep()
    census = complete.sum(lambda pair: recipe.census(*pair))
    if not census.stored_rows:
        missing = census.flow.missing
        worst = max(missing, key=missing.__getitem__, default=None)
        remedy = f'"{worst}" is missing most often; leave it out.' if worst else "Check the data."
        raise DataError(f"No row of {source} is complete and has a weight above 0. {remedy}")
    return complete.map(lambda pair: pair[0]), census


def _by_outcome(recipe: Recipe, by_label: Mapping[str, float]) -> tuple[float, float]:
    events = sum(count for label, count in by_label.items() if recipe.outcome.is_event(label))
    return events, sum(by_label.values()) - events


def _sample(complete: Source[Table], census: Census, recipe: Recipe) -> Sample:
    events, others = _by_outcome(recipe, census.individuals)
    weighted = _by_outcome(recipe, census.weights)
    prevalence = recipe.options.prevalence
    totals = Totals(census.flow, events, others, weighted[0] / sum(weighted), prevalence)
    scale = totals.individuals / sum(weighted)
    if prevalence and not recipe.design.intercept:
        raise OptionError("prevalence corrects the intercept, so the formula must have one.")
    if not (events and others):
        raise DataError(
            f"The outcome, {recipe.outcome.text}, has no {'non-events' if events else 'events'} "
            "in the rows that are used. Both events and non-events are needed."
        )
    chunks = complete.map(lambda table: encode_chunk(table, recipe, scale, totals.oversampling))
    return Sample(chunks.keep(), census.stored_rows, totals)


def _check_merged_levels(
    recipe: Recipe, levels: Mapping[int, Levels], request: Request, source: str
) -> None:
    """Each partition was checked alone, but a slip of spelling may span two."""
    for index, found in levels.items():
        node = recipe.design.predictors[index].expression
        if (
            isinstance(node, Name)
            and found.text
            and not found.declared
            and node.name not in request.factors
        ):
            check_levels(found.labels(), node.name, source)


def _with_levels(
    predictor: Predictor, found: Levels | None, reference: Mapping[str, Scalar]
) -> Predictor:
    if found is None or not (found.text or found.logical):
        return predictor
    labels = list(found.labels())
    refuse_many_levels(predictor.text, len(labels))
    if len(labels) < 2:
        raise DataError(
            f"{predictor.text} is {listed(labels)} in every row that is used, so it has no effect "
            "to estimate. Remove it from the formula."
        )
    if len(predictor.variables) == 1 and predictor.variables[0] in reference:
        wanted = reference[predictor.variables[0]]
        numbers = {label_of(float(number)): label for label, number in found.numbers.items()}
        first = label_of(wanted) if label_of(wanted) in labels else numbers.get(label_of(wanted))
        if first not in labels:
            raise OptionError(
                f"reference: {predictor.text} has no level {listed([wanted])}. "
                f"{suggestion(label_of(wanted), labels)}"
            )
        labels.sort(key=lambda label: label != first)
    return replace(predictor, levels=tuple(labels))


def _check_reference(
    reference: Mapping[str, Scalar], recipe: Recipe, levels: Mapping[Node, Levels]
) -> None:
    design = recipe.design
    for name, value in reference.items():
        if name not in design.variables:
            raise OptionError(
                f'reference: "{name}" is not a predictor. {suggestion(name, design.variables)}'
            )
        is_factor = any(p.levels and p.variables == (name,) for p in design.predictors)
        values = levels[Name(name)].labels() if Name(name) in levels else ()
        if not is_factor and not (len(values) == 2 and label_of(value) in values):
            raise OptionError(
                f'reference: "{name}" enters the model as a number, and has no level '
                f"{listed([value])}. Write factor({name}), or choose the values to compare with at."
            )
