"""Slicewise's Python API; see docs/python.md. `__init__.pyi` lists the names, and each is imported on first use."""

from slicewise.stubs import attach

__getattr__, __all__ = attach(__file__)
__dir__ = __all__.copy
