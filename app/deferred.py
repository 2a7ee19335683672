"""The parts of Slicewise that load heavy libraries. `deferred.pyi` lists them, and each is imported on first use.

The command line and the server reach them as `deferred.NAME`, so that a command loads only what it runs.
"""

from slicewise.stubs import attach

__getattr__, __all__ = attach(__file__)
