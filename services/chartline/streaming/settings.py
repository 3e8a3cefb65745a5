"""How to reach Kafka. Each field is read from the variable CHARTLINE_<FIELD>, which keeps secrets off command lines."""

import ssl
from typing import Any, Literal, Self

from pydantic import Field, FilePath, SecretStr, ValidationError, field_validator, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from chartline.records.errors import InputError
from chartline.streaming.names import Names


class StreamSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CHARTLINE_", env_ignore_empty=True, frozen=True)

    brokers: str
    topic_prefix: str = Field("chartline", pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,199}$")
    max_message_bytes: int = Field(8 * 1024 * 1024, ge=16 * 1024, le=2**30)
    # Settles a date such as 03/04/2024 in the fields of a feed's note.
    date_order: Literal["auto", "day-first", "month-first"] = "auto"
    kafka_security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    kafka_ca_file: FilePath | None = None
    kafka_certificate_file: FilePath | None = None
    kafka_key_file: FilePath | None = None
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "GSSAPI"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
    # With OAUTHBEARER, the user name and password are the client's id and secret at this address.
    kafka_oauth_token_url: str | None = Field(None, pattern=r"^(https://|http://(localhost|127\.0\.0\.1)[:/])[^@\s]+$")
    kafka_oauth_scope: str | None = None
    kafka_oauth_extensions: str = Field("", pattern=r"^([^=,]+=[^,]*(,|$))*$")
    kafka_kerberos_service: str = "kafka"
    schema_registry: str | None = Field(None, pattern=r"^https?://[^@/\s]+(/\S*)?$")
    schema_registry_username: str | None = None
    schema_registry_password: SecretStr | None = None

    @field_validator("brokers")
    @classmethod
    def _hosts_and_ports(cls, brokers: str) -> str:
        addresses = [address.strip() for address in brokers.split(",")]
        for address in addresses:
            host, _, port = address.rpartition(":")
            if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
                raise ValueError("give HOST:PORT, or several with commas between")
        return ",".join(addresses)

    @model_validator(mode="after")
    def _security_is_whole(self) -> Self:
        protocol = self.kafka_security_protocol
        if (self.kafka_sasl_mechanism == "OAUTHBEARER") != bool(self.kafka_oauth_token_url):
            raise ValueError("CHARTLINE_KAFKA_OAUTH_TOKEN_URL and the mechanism OAUTHBEARER go together")
        if self.kafka_sasl_mechanism == "GSSAPI":
            if not protocol.startswith("SASL") or self.kafka_username or self.kafka_password:
                raise ValueError("GSSAPI needs the protocol SASL_SSL or SASL_PLAINTEXT, and no user name or password")
        elif protocol.startswith("SASL") != bool(self.kafka_username and self.kafka_password):
            raise ValueError(
                "CHARTLINE_KAFKA_USERNAME, CHARTLINE_KAFKA_PASSWORD and a CHARTLINE_KAFKA_SECURITY_PROTOCOL "
                "of SASL_SSL or SASL_PLAINTEXT go together"
            )
        if (self.kafka_ca_file or self.kafka_certificate_file) and not protocol.endswith("SSL"):
            raise ValueError("TLS files need a CHARTLINE_KAFKA_SECURITY_PROTOCOL of SSL or SASL_SSL")
        return self

    @property
    def names(self) -> Names:
        return Names(self.topic_prefix.rstrip("."))

    @property
    def day_first(self) -> bool | None:
        return None if self.date_order == "auto" else self.date_order == "day-first"

    def connection(self) -> dict[str, Any]:
        """The arguments that kafka-python and aiokafka share. Raises ChartlineError if they cannot be had."""
        arguments: dict[str, Any] = {
            "bootstrap_servers": self.brokers.split(","),
            "security_protocol": self.kafka_security_protocol,
        }
        if self.kafka_security_protocol.endswith("SSL"):
            arguments["ssl_context"] = self._tls()
        if self.kafka_security_protocol.startswith("SASL"):
            arguments |= {"sasl_mechanism": self.kafka_sasl_mechanism, **self._credentials()}
        return arguments

    def _credentials(self) -> dict[str, Any]:
        """A token or a ticket is got here once, since the clients would not say why they had none."""
        if self.kafka_sasl_mechanism == "GSSAPI":
            _require_ticket()
            return {"sasl_kerberos_service_name": self.kafka_kerberos_service}
        name, password = (
            self.kafka_username or "",
            self.kafka_password.get_secret_value() if self.kafka_password else "",
        )
        if self.kafka_oauth_token_url is None:
            return {"sasl_plain_username": name, "sasl_plain_password": password}
        from chartline.streaming.oauth import token_source

        source = token_source(
            self.kafka_oauth_token_url, name, password, self.kafka_oauth_scope, self.kafka_oauth_extensions
        )
        source.token()
        return {"sasl_oauth_token_provider": source}

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca_file)
            if self.kafka_certificate_file:
                context.load_cert_chain(self.kafka_certificate_file, self.kafka_key_file, password="")
        except OSError as error:
            raise InputError(f"Kafka's TLS files must be unencrypted PEM: {error}") from None
        return context


def _require_ticket() -> None:
    try:
        from gssapi import Credentials
        from gssapi.raw.misc import GSSError
    except ImportError:
        raise InputError("Kerberos needs a library: pip install gssapi") from None
    try:
        Credentials(usage="initiate").inquire()
    except GSSError:
        raise InputError("there is no Kerberos ticket: run kinit, or name a keytab in KRB5_CLIENT_KTNAME") from None


def load_settings(
    brokers: str | None = None, topic_prefix: str | None = None, date_order: str | None = None
) -> StreamSettings:
    """What is not given comes from the environment. Raises InputError, which names the variable."""
    given: dict[str, Any] = {"brokers": brokers, "topic_prefix": topic_prefix, "date_order": date_order}
    try:
        return StreamSettings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "missing":
            raise InputError("no Kafka brokers are set: give --brokers HOST:PORT or CHARTLINE_BROKERS") from None
        variable = "".join(f"CHARTLINE_{str(field).upper()}: " for field in first["loc"][:1])
        raise InputError(variable + first["msg"].removeprefix("Value error, ")) from None
