"""A real kube-apiserver with its etcd. It validates and admits objects, but has no node and so runs no pod."""

import hashlib
import secrets
import subprocess
from pathlib import Path

from deploy.local.process import LOOPBACK, Server, cached, free_port, run, spawn

_PACKAGES = (
    "docker-compose=5.5.1",
    "etcd=3.4.16",
    "kubernetes-client=1.34.3",
    "kubernetes-server=1.34.3",
    "prometheus=2.34.0",
)


def tool(name: str) -> Path:
    """A program of these packages, which micromamba fetches the first time. Blocks; raises ServerError."""

    def install(folder: Path) -> None:
        options = ["--quiet", "--yes", "--override-channels", "--channel", "conda-forge"]
        run(["micromamba", "create", *options, "--prefix", folder / "env", *_PACKAGES])

    return cached(f"tools-{hashlib.sha256(repr(_PACKAGES).encode()).hexdigest()[:8]}", install) / "env/bin" / name


class Etcd(Server):
    name = "etcd"

    def __init__(self) -> None:
        super().__init__()
        self.address, self._peer = f"http://{LOOPBACK}:{self.port}", f"http://{LOOPBACK}:{free_port()}"

    def answers(self) -> bool:
        health = [tool("etcdctl"), f"--endpoints={self.address}", "endpoint", "health"]
        return subprocess.run(health, capture_output=True).returncode == 0

    def _spawn(self) -> subprocess.Popen[bytes]:
        options = {
            "data-dir": self.folder / "data",
            "listen-client-urls": self.address,
            "advertise-client-urls": self.address,
            "listen-peer-urls": self._peer,
            "initial-advertise-peer-urls": self._peer,
            "initial-cluster": f"default={self._peer}",
        }
        return spawn([tool("etcd"), *(f"--{name}={value}" for name, value in options.items())], self.log)


class KubeApiServer(Server):
    name = "kube-apiserver"

    def __init__(self) -> None:
        super().__init__()
        self.address = f"https://{LOOPBACK}:{self.port}"
        self._etcd, self._token = Etcd(), secrets.token_hex(16)

    def kubectl(self, *arguments: str | Path, given: str | None = None) -> subprocess.CompletedProcess[str]:
        """It reads none of the user's own configuration, so it can reach no other cluster."""
        options = {
            "kubeconfig": self.folder / "kubeconfig",
            "cache-dir": self.folder / "cache",
            "server": self.address,
            "certificate-authority": self.folder / "apiserver.crt",
            "token": self._token,
        }
        command = [tool("kubectl"), *(f"--{name}={value}" for name, value in options.items()), *arguments]
        return subprocess.run(command, input=given, capture_output=True, text=True)

    def answers(self) -> bool:
        return self.kubectl("get", "--raw=/readyz").returncode == 0

    def close(self) -> None:
        super().close()
        self._etcd.close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        self._etcd.start()
        key, tokens = self.folder / "accounts.key", self.folder / "tokens.csv"
        run(["openssl", "genrsa", "-out", key, "2048"])
        tokens.write_text(f"{self._token},admin,admin,system:masters\n")
        (self.folder / "kubeconfig").touch()
        options = {
            "etcd-servers": self._etcd.address,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": self.port,
            # Otherwise it refuses to advertise loopback.
            "endpoint-reconciler-type": "none",
            "cert-dir": self.folder,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-account-issuer": self.address,
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "service-cluster-ip-range": "10.96.0.0/24",
        }
        return spawn([tool("kube-apiserver"), *(f"--{name}={value}" for name, value in options.items())], self.log)
