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
    kafka_sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    kafka_username: str | None = None
    kafka_password: SecretStr | None = None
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
        if protocol.startswith("SASL") != bool(self.kafka_username and self.kafka_password):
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
        """The arguments that kafka-python and aiokafka share. Raises InputError for unreadable TLS files."""
        arguments: dict[str, Any] = {
            "bootstrap_servers": self.brokers.split(","),
            "security_protocol": self.kafka_security_protocol,
        }
        if self.kafka_security_protocol.endswith("SSL"):
            arguments["ssl_context"] = self._tls()
        if self.kafka_password is not None:
            arguments["sasl_mechanism"] = self.kafka_sasl_mechanism
            arguments["sasl_plain_username"] = self.kafka_username
            arguments["sasl_plain_password"] = self.kafka_password.get_secret_value()
        return arguments

    def _tls(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.kafka_ca_file)
            if self.kafka_certificate_file:
                context.load_cert_chain(self.kafka_certificate_file, self.kafka_key_file, password="")
        except OSError as error:
            raise InputError(f"Kafka's TLS files must be unencrypted PEM: {error}") from None
        return context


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
