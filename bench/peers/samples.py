"""Writes a sample as users' tools save it: samples.py FILE ROWS SEED. The name of the file gives its format."""

import gzip
import sys

import numpy as np
import polars as pl

name, rows, seed = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
random = np.random.default_rng(seed)
others = {f"x{k}": random.normal(size=rows) for k in range(19 if name == "wide.csv" else 0)}
table = pl.DataFrame({**others, "y": random.exponential(size=rows) ** 1.3})
match name.partition(".")[2]:
    case "csv":
        table.write_csv(name)
    case "csv.gz":
        with gzip.open(name, "wt", compresslevel=1) as file:
            file.write(table.write_csv())
    case "npy":
        np.save(name, table["y"].to_numpy())
    case "parquet":
        table.write_parquet(name)
    case "xlsx":
        table.write_excel(name)
