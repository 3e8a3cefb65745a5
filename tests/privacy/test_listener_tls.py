"""`listen` over TLS, and the metrics of `listen` and `serve`."""

import socket
import ssl
import subprocess
from contextlib import suppress

import httpx

from deploy.local.process import free_port
from tests.cli.running import BIOPSY
from tests.cli.test_listen import answers, listening
from tests.formats.samples import framed, mdm
from tests.web.test_command import running


def certificate(folder, name):
    """A file with a key and the certificate that it has signed for itself."""
    file = folder / f"{name}.pem"
    request = f"openssl req -x509 -newkey ed25519 -nodes -subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -keyout -"
    file.write_bytes(subprocess.run(request.split(), check=True, capture_output=True).stdout)
    return file


def metrics(port):
    return httpx.get(f"http://127.0.0.1:{port}/metrics", trust_env=False).text


def test_only_a_sender_with_a_known_certificate_is_heard(tmp_path):
    server, engine, stranger = (certificate(tmp_path, name) for name in ("server", "engine", "stranger"))
    port = free_port()
    flags = ["--tls-certificate", server, "--tls-client-ca", engine, "--metrics-port", str(port)]
    with listening("--db", f"sqlite:///{tmp_path}/db", *flags) as (_, address):

        def answer(own=None, tls=True):
            context = ssl.create_default_context(cafile=server)
            if own:
                context.load_cert_chain(own)
            with (
                suppress(OSError),
                socket.create_connection(address, timeout=120) as plain,
                context.wrap_socket(plain, server_hostname=address[0]) if tls else plain as connection,
            ):
                connection.sendall(framed(mdm("T02", BIOPSY)))
                return next(answers(connection), None)

        assert [answer(tls=False), answer(), answer(stranger), answer(engine)] == [None, None, None, ["AA", "1"]]
        assert 'chartline_mllp_messages_total{code="AA"} 1.0' in metrics(port)


def test_the_servers_metrics_name_routes_and_no_patient(tmp_path):
    port = free_port()
    with running("--db", f"sqlite:///{tmp_path}/db", "--metrics-port", str(port)) as client:
        client.get("/patients/mrn-7/timeline")
        given = metrics(port)
    assert ('chartline_http_requests_total{route="timeline",status="404"} 1.0' in given, "mrn-7" in given) == (
        True,
        False,
    )
