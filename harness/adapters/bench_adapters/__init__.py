"""Speaks the harness protocol for scripts, commands, tables and other people's benchmarks."""
