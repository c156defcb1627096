"""Writes the binary tables in this folder with NumPy, PyArrow, openpyxl and XlsxWriter."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

XY = np.array([[1.5, 2.5], [3, -4]])
DAY = datetime.date(2024, 5, 3)


def arrays() -> None:
    np.save("rows.npy", XY)
    np.save("columns.npy", np.asfortranarray(XY).astype(">f4"))
    np.save("half.npy", XY.astype("f2"))
    np.save("integers.npy", np.array([-2, 300], dtype="i2"))
    fields = np.dtype([("id", "u1"), ("steel", "U4"), ("x", "f8"), ("é", "i4")], align=True)
    np.save("records.npy", np.array([(1, "mild", 1.5, -7), (2, "é", 3, 8)], dtype=fields))
    np.save("objects.npy", np.array([None]))
    np.save("cube.npy", np.zeros((2, 2, 2)))
    np.savez("bundle.npz", XY)


def parquet(name: str, columns: dict[str, Any], **options: Any) -> None:
    pq.write_table(pa.table(columns), f"{name}.parquet", store_schema=False, write_statistics=False, **options)


def parquets() -> None:
    for codec in ["none", "snappy", "gzip", "zstd", "brotli", "lz4"]:
        parquet(codec, {"x": XY[:, 0], "y": XY[:, 1]}, compression=codec, write_page_checksum=True)
    types = {
        "nested": [{"a": 1, "b": [2]}, {"a": 3, "b": []}],
        "steel": ["mild", "é"],
        "single": pa.array([1.5, 3], pa.float32()),
        "unsigned": pa.array([4e9, 1]).cast(pa.uint32()),
        "price": [Decimal("-12.34"), Decimal("0.10")],
        "ok": [True, False],
        "day": [DAY, DAY],
    }
    parquet("types", types)
    i = range(1000)
    long = {"i": list(i), "third": [None if k % 3 else k / 2 for k in i], "text": [str(k % 7) for k in i]}
    pages = {"row_group_size": 600, "data_page_size": 64, "write_batch_size": 250, "compression": "zstd"}
    parquet("pages1", long, **pages)
    encodings = {"i": "DELTA_BINARY_PACKED", "third": "BYTE_STREAM_SPLIT", "text": "DELTA_BYTE_ARRAY"}
    parquet("pages2", long, data_page_version="2.0", use_dictionary=False, column_encoding=encodings, **pages)


def workbooks() -> None:
    with xlsxwriter.Workbook("titled.xlsx") as book:
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Data")
        sheet.write("A1", "Results of 3 May")
        sheet.write_row("B3", ["x", "y", "when", "note"])
        sheet.write_rich_string("C3", "y", book.add_format({"bold": True}), "2")
        sheet.write_row("B4", [1.234, 2.5], book.add_format({"num_format": '0.0 "days"'}))
        sheet.write("B6", 3)
        sheet.write_formula("C6", "=-B6-1", value=-4)
        sheet.write_column("D4", [DAY, None, DAY], book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write("E6", 'a "b"\tc')
    book = openpyxl.Workbook()
    sheets: dict[str, list[list[Any]]] = {
        "Clean": [["x", "y"], [1.5, 2.5], [3, -4]],
        "Gap": [["x", "y"], [1, 2], [], [3], [5, 6]],
        "Formula": [["x", "y"], [1, "=A2"], [2, "=A3"]],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("sheets.xlsx")


arrays()
parquets()
workbooks()
