"""Starts the mock chat server (`benchmarks.mock`) in a process of its own, with or without TLS."""

import json
import ssl
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from benchmarks.measure import REPOSITORY
from benchmarks.mock import Traffic


@dataclass(frozen=True)
class Mock:
    """A mock server that is running."""

    address: str
    ca_file: Path | None
    """If it speaks TLS, this file holds the authority that signed its certificate."""

    @property
    def base_url(self) -> str:
        """Return the URL that a tool is given for this server."""
        return f"{self.address}/v1"

    def median_delay_ms(self) -> float:
        """Return how long the server really took over a request, since the last call."""
        return float(self._get("/median-delay"))

    def traffic(self) -> Traffic:
        """Return the counts of the requests that the server has received since the last call."""
        counts = json.loads(self._get("/traffic"))
        return Traffic(**counts)

    def _get(self, route: str) -> bytes:
        tls_handler = HTTPSHandler(context=ssl.create_default_context(cafile=self.ca_file))
        opener = build_opener(ProxyHandler({}), tls_handler)
        with opener.open(f"{self.address}{route}") as response:
            return response.read()


@contextmanager
def running_mock(
    *,
    tls: bool,
    delay_seconds: float = 0,
    padding_bytes: int = 0,
    requests_per_second: int | None = None,
) -> Iterator[Mock]:
    """Run a mock server for the length of a `with` block."""
    command = [sys.executable, "-m", "benchmarks.mock"]
    command += ["--delay", str(delay_seconds), "--padding", str(padding_bytes)]
    if requests_per_second:
        command += ["--rate-limit", str(requests_per_second)]
    with tempfile.TemporaryDirectory() as temporary:
        ca_file = None
        if tls:
            ca_file, certificate = _write_certificates(Path(temporary))
            command += ["--certificate", str(certificate)]
        with subprocess.Popen(command, cwd=REPOSITORY, stdout=subprocess.PIPE) as process:
            try:
                port = int(process.stdout.readline())
                scheme = "https" if tls else "http"
                yield Mock(f"{scheme}://127.0.0.1:{port}", ca_file)
            finally:
                process.kill()


def _write_certificates(folder: Path) -> tuple[Path, Path]:
    """Return the files of a new authority, and of a key and certificate for 127.0.0.1."""
    import trustme

    authority = trustme.CA()
    ca_file = folder / "ca.pem"
    authority.cert_pem.write_to_path(ca_file)
    certificate = folder / "server.pem"
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(certificate)
    return ca_file, certificate
