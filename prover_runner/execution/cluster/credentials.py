"""The one file that every member of a cluster holds, for mutual TLS."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from slicewise.optimizer.errors import InputError, SlicewiseError

DEFAULT_PORT = 8786
_CONNECT_SECONDS = 5


def credentials_path(given: Path | None) -> Path:
    return (given or user_data_path("slicewise") / "cluster.pem").absolute()


def create_credentials(path: Path) -> None:
    from distributed.security import Security

    made = Security.temporary()
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(made.tls_client_cert + made.tls_client_key)


def security(path: Path) -> Any:
    import ssl

    from distributed.security import Security

    certificates = {f"tls_{role}_cert": str(path) for role in ("client", "scheduler", "worker")}
    found = Security(require_encryption=True, tls_ca_file=str(path), **certificates)
    try:
        found.get_connection_args("client")
    except (OSError, ssl.SSLError) as error:
        raise InputError(
            f"{path}: not usable as credentials ({error.strerror}); copy the file that `slicewise cluster init` made"
        ) from error
    return found


@dataclass(frozen=True)
class Cluster:
    address: str
    credentials: Path

    @classmethod
    def at(cls, address: str, credentials: Path | None) -> "Cluster":
        scheme, _, place = address.rpartition("://")
        if scheme not in ("", "tls") or not place:
            raise InputError(f"{address}: a cluster's address is HOST, HOST:PORT or tls://HOST:PORT")
        port = "" if place.rpartition(":")[2].isdecimal() and ":" in place else f":{DEFAULT_PORT}"
        cluster = cls(f"tls://{place}{port}", credentials_path(credentials))
        security(cluster.credentials)
        return cluster

    def workers(self) -> list[dict[str, Any]]:
        with self.client() as client:
            present = client.scheduler_info(n_workers=-1)["workers"].values()
        return [
            {"name": str(w["name"]), "host": w["host"], "cores": w["nthreads"], "provers": list(w["resources"])}
            for w in present
        ]

    def client(self) -> Any:
        from distributed import Client

        try:
            return Client(
                self.address, security=security(self.credentials), timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except OSError as error:
            cause = error.__cause__ or error
            raise SlicewiseError(f"cannot reach the scheduler at {self.address}: {cause}") from error
