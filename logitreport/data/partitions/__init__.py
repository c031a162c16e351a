"""Parquet files and Dask frames are read in parts, which are all typed alike."""
