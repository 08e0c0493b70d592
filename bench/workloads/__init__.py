"""The scripts and input files of the whole-program benchmarks. None of them refers to blasmux."""
