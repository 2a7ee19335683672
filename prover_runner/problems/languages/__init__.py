"""Parsers for TPTP and SMT-LIB."""
