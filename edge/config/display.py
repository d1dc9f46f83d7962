"""The section [display]."""

from typing import Annotated

from msgspec import Meta, Struct

from edge.config.fields import path, text, within


class DisplayConfig(Struct, frozen=True, kw_only=True):
    """The page and its archive."""

    stations: Annotated[tuple[str, ...], Meta(description='a list such as ["tcp://127.0.0.1:5556"]')] = ()
    host: Annotated[str, text('an address of this machine, or "0.0.0.0" for all')] = "127.0.0.1"
    port: Annotated[int, within(0, 65_535)] = 8080
    names: Annotated[tuple[str, ...], Meta(description='a list such as ["line1.example.com"]')] = ()
    data: Annotated[str, path("the path of a folder")] | None = None
    budget_mb: Annotated[int, within(50, 10**8)] = 4000
    cert_file: Annotated[str, path("the path of a certificate")] | None = None
    key_file: Annotated[str, path("the path of the certificate's private key")] | None = None
