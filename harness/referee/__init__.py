"""Knows the right answers to the delta-rs cases, and reads back the tables that they write.

It has DuckDB and nothing of delta-rs, so it can't share a fault with the code under test.
"""
