"""SPSS, Stata and SAS files, with their codes, labels and counts of time."""

import io
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.notations.compounds import Clock
from engine.data.notations.dates import Date
from engine.data.notations.time_scales import TimeScale, is_duration, time_scale
from engine.data.spellings import Declaration, Origin
from engine.errors import Refusal
from engine.ingest.readers.decoding import encoding_remarks, find_encoding
from engine.ingest.readers.raw_table import (
    MOST_ROWS,
    RawColumn,
    RawTable,
    Upload,
    check_size,
    damaged,
)
from engine.ingest.readers.spelling import spell
from engine.ingest.readers.typed import typed_column
from engine.ingest.readers.unpacking import check_zsav, unpacked_size

STATES_NO_ENCODING = re.compile(rb"HEADER RECORD|[\x68-\x73][\x01\x02]\x01|<stata_dta>.{17}117")
EVERY_BYTE = "iso-8859-1"
MONTHLY = re.compile(r"%-?tm.*|MOYR\d*|(MONYY|YYMON|(MMYY|YYMM)[CDNPS]?)[\d.]*")


def read_statistical(upload: Upload, format: str, chosen: str | None) -> RawTable:
    """Read a file of this ending. Values that it declares missing come back as gaps."""
    # A transport file states no row count, so only its 80-byte records show that it was cut off.
    if format == "xpt" and len(upload.content) % 80:
        raise damaged(upload)
    check_zsav(upload.content)
    encoding = chosen or (
        _encoding(upload, format) if STATES_NO_ENCODING.match(upload.content) else None
    )
    table, about = _read(upload, format, encoding)
    columns = tuple(_column(table[name], about, format) for name in table)
    remarks = encoding_remarks(encoding, chosen)
    return RawTable(
        upload.name, columns, np.arange(len(table)) + 1, Origin(format=format), (), remarks
    )


def _read(upload: Upload, format: str, encoding: str | None) -> tuple[pd.DataFrame, Any]:
    import pyreadstat

    read = getattr(pyreadstat, "read_xport" if format == "xpt" else f"read_{format}")
    options: dict[str, object] = {"disable_datetime_conversion": True}
    options |= {} if format == "por" else {"encoding": encoding}
    options |= {} if format in ("xpt", "por") else {"user_missing": True}
    try:
        _, about = read(io.BytesIO(upload.content), metadataonly=True, **options)
        check_size(rows=about.number_rows or 0, columns=about.number_columns)
        return read(io.BytesIO(upload.content), row_limit=MOST_ROWS + 1, **options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise Refusal(
                f"{upload.name} has text that does not fit its encoding. Choose the encoding."
            ) from None
        raise damaged(upload) from None


def _encoding(upload: Upload, format: str) -> str | None:
    """Detected from the file's texts alone, as its numbers are bytes of any kind."""
    table, about = _read(upload, format, EVERY_BYTE)
    texts = [*table, *about.column_labels]
    texts += [label for labels in about.value_labels.values() for label in labels.values()]
    texts += [text for _, cells in table.select_dtypes(object).items() for text in cells.unique()]
    return find_encoding("\n".join(map(str, texts)).encode(EVERY_BYTE))


def _column(values: pd.Series, about: Any, format: str) -> RawColumn:
    name = str(values.name)
    declared = Declaration(
        label=about.column_names_to_labels.get(name) or "",
        display=about.original_variable_types.get(name) or "",
        storage=about.readstat_variable_types[name],
        measure=about.variable_measure.get(name, "unknown"),
    )
    is_text = declared.storage == "string"
    is_missing = values.isin(about.missing_user_values.get(name, ()))
    for span in about.missing_ranges.get(name, ()):
        is_missing |= values.between(span["lo"], span["hi"])
    plain = values if is_text else pd.to_numeric(values, errors="coerce").astype(float)
    stored = typed_column(name, pa.array(plain, pa.string() if is_text else None, from_pandas=True))
    cells = pc.if_else(is_missing.to_numpy(), None, stored.cells)
    codes, missing = stored.cells, values[is_missing].map(spell)
    if len(missing):
        codes = pc.replace_with_mask(
            codes.cast(pa.string()), is_missing.to_numpy(), pa.array(missing)
        )
    labels = {
        spell(code): label for code, label in about.variable_value_labels.get(name, {}).items()
    }
    update = {"missing": tuple(sorted(set(missing))), "value_labels": tuple(labels.items())}
    column = RawColumn(name, cells, stored=codes, declared=declared.model_copy(update=update))
    if not is_text and (scale := time_scale(format, declared.display)):
        return _timed(column, scale, bool(MONTHLY.fullmatch(declared.display)))
    return _labelled(column, labels, ordinal=declared.measure == "ordinal")


def _timed(column: RawColumn, scale: TimeScale, is_monthly: bool) -> RawColumn:
    seconds = scale.parse(np.asarray(column.cells))
    gaps = ~(np.abs(seconds) < 2**53)
    seconds[gaps] = 0
    if is_duration(scale):
        clock = Clock()
        return replace(column, cells=pc.if_else(gaps, None, clock.spell(seconds)), notation=clock)
    cells = pa.array(seconds.astype(np.int64), pa.timestamp("s"), mask=gaps)
    return replace(column, cells=cells, notation=Date(pattern="%Y-%m") if is_monthly else None)


def _labelled(column: RawColumn, labels: Mapping[str, str], *, ordinal: bool) -> RawColumn:
    """Labels replace codes only if every code has one: some files label just a scale's ends."""
    if not labels:
        return column
    cells = column.cells.dictionary_encode()
    codes = cells.dictionary.to_pylist()
    if not all(code == "" or spell(code) in labels for code in codes):
        return column
    names = {code: labels[spell(code)] or spell(code) for code in sorted(codes) if code != ""}
    texts = pa.array([names.get(code) for code in codes], pa.string())
    labelled = pa.DictionaryArray.from_arrays(cells.indices, texts)
    check_size(size=unpacked_size(labelled))
    return replace(
        column, cells=labelled.dictionary_decode(), order=tuple(names.values()), ordinal=ordinal
    )
