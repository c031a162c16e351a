"""Hashes of the values that a model used. The order of the rows does not change them."""

import zlib

import numpy as np

from logitreport.data.table import Categories
from logitreport.sample.chunks import Chunk
from logitreport.sample.sample import Sample


def used_columns(sample: Sample) -> list[str]:
    definition = sample.definition
    in_formula = {*definition.outcome.variables, *definition.design.variables}
    return sorted(in_formula.union(definition.options.design_columns))


def hash_of(sample: Sample, names: list[str]) -> str:
    def of_chunk(chunk: Chunk) -> int:
        table = chunk.table
        hashes = np.zeros(len(table), np.uint64)
        for name in names:
            column = table.columns[name]
            if isinstance(column, Categories):
                codes = (
                    np.unique(column.codes)
                    if len(column.levels) > len(table)
                    else range(len(column.levels))
                )
                by_code = np.zeros(len(column.levels) + 1, np.uint64)
                by_code[codes] = [
                    zlib.crc32(column.levels[code].encode(errors="replace")) + 1 for code in codes
                ]
                hashes ^= by_code.take(column.codes)
            else:
                hashes ^= (column.values + 0.0).view(np.uint64)
            for _ in range(2):
                hashes ^= hashes >> np.uint64(32)
                hashes *= np.uint64(0x9E3779B97F4A7C15)
        return int(
            (hashes if table.repeats is None else hashes * table.repeats.astype(np.uint64)).sum()
        )

    return f"{sample.chunks.sum(of_chunk) % 2**64:016x}"
