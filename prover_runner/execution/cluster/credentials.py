"""Connecting to a cluster: its address, and the credentials file that all its members share for mutual TLS.

Every `optimize` imports this module, so it loads Dask only when a cluster is used.
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from slicewise.optimizer.errors import InputError, SlicewiseError

DEFAULT_PORT = 8786
_CONNECT_SECONDS = 5


def _distributed() -> Any:
    import distributed  # noqa: PLC0415 (slow to load, and rarely needed)

    return distributed


def credentials_path(given: Path | None) -> Path:
    """The path that the user gave, or else `cluster.pem` in the user's data folder."""
    return (given or user_data_path("slicewise") / "cluster.pem").absolute()


def create_credentials(path: Path) -> None:
    """Writes a new self-signed certificate and its key to a new file that only its owner can read."""
    made = _distributed().Security.temporary()
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(made.tls_client_cert + made.tls_client_key)


def security(path: Path) -> Any:
    """Returns Dask's `Security` for a credentials file. Raises `InputError` if the file is not usable."""
    certificates = {f"tls_{role}_cert": str(path) for role in ("client", "scheduler", "worker")}
    found = _distributed().Security(require_encryption=True, tls_ca_file=str(path), **certificates)
    try:
        found.get_connection_args("client")
    except OSError as error:  # which includes ssl.SSLError
        raise InputError(
            f"{path}: not usable as credentials ({error.strerror}); copy the file that `slicewise cluster init` made"
        ) from error
    return found


@dataclass(frozen=True)
class Cluster:
    """A Dask scheduler's address, as `tls://HOST:PORT`, and the credentials file for it."""

    address: str
    credentials: Path

    @classmethod
    def at(cls, address: str, credentials: Path | None) -> "Cluster":
        """Completes an address as a user wrote it, and checks the credentials. It does not connect."""
        scheme, _, place = address.rpartition("://")
        if scheme not in ("", "tls") or not place:
            raise InputError(f"{address}: a cluster's address is HOST, HOST:PORT or tls://HOST:PORT")
        port = "" if place.rpartition(":")[2].isdecimal() and ":" in place else f":{DEFAULT_PORT}"
        cluster = cls(f"tls://{place}{port}", credentials_path(credentials))
        security(cluster.credentials)
        return cluster

    def workers(self) -> list[dict[str, Any]]:
        """Asks the scheduler for its workers, and returns a JSON description of each."""
        with self.client() as client:
            present = client.scheduler_info(n_workers=-1)["workers"].values()
        return [
            {"name": str(w["name"]), "host": w["host"], "cores": w["nthreads"], "provers": list(w["resources"])}
            for w in present
        ]

    def client(self) -> Any:
        """Returns a connected Dask `Client`, which the caller must close."""
        tls = security(self.credentials)
        try:
            return _distributed().Client(self.address, security=tls, timeout=_CONNECT_SECONDS, set_as_default=False)
        except OSError as error:
            cause = error.__cause__ or error
            raise SlicewiseError(f"cannot reach the scheduler at {self.address}: {cause}") from error
