"""Where an API model is, and which key may go there."""

import base64
import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from medgauge.models.api.secrets import Secrets, is_credential, public_url
from medgauge.models.base import ModelSpec
from medgauge.utils.errors import SettingsError

HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


@dataclass(frozen=True)
class Provider:
    url: str
    key_variable: str
    url_variable: str = ""
    header_variables: Mapping[str, str] = field(default_factory=dict)
    """Headers that name the account to bill, each with the variable that holds it."""
    domains: tuple[str, ...] = ()
    """Where each customer has a host of their own."""
    path: str = ""
    """What follows such a host."""
    key_header: str = ""
    """A second header for the key."""

    def runs(self, url: SplitResult) -> bool:
        on_domain = url.scheme == "https" and (url.hostname or "").endswith(self.domains)
        return on_domain or _origin(url) == _origin(urlsplit(self.url))

    def variables_serve(self, url: SplitResult) -> bool:
        """Where the environment names an endpoint, its key was issued for that endpoint."""
        named = _variable(self.url_variable)
        return _origin(url) == _origin(_split(named)) if named else self.runs(url)


PROVIDERS = {
    "openai": Provider(
        "https://api.openai.com/v1",
        "OPENAI_API_KEY",
        "OPENAI_BASE_URL",
        {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"},
    ),
    "azure": Provider(
        "",
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_ENDPOINT",
        domains=(".openai.azure.com", ".services.ai.azure.com", ".cognitiveservices.azure.com"),
        path="/openai/v1",
        key_header="api-key",
    ),
    "claude": Provider("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    "gemini": Provider("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY"),
    "deepseek": Provider("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
}


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    """Without a login or a query. Its path may hold a key, so messages name `shown`."""
    headers: Mapping[str, str] = field(repr=False)
    """By lower-case name."""
    query: Mapping[str, str] = field(repr=False)
    secrets: Secrets = field(repr=False)

    @property
    def shown(self) -> str:
        return public_url(self.url)

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(self.host)

    @property
    def is_a_providers(self) -> bool:
        return any(provider.runs(urlsplit(self.url)) for provider in PROVIDERS.values())


def find_endpoint(spec: ModelSpec, provider_name: str) -> Endpoint:
    provider = PROVIDERS[provider_name]
    address = spec.base_url or _variable(provider.url_variable) or provider.url
    if not address:
        raise SettingsError(f"Set {provider.url_variable} to your endpoint, or pass its base URL.")
    url = _split(address)
    headers = _credentials(spec, provider, url)
    headers |= {name.lower(): value.strip() for name, value in spec.options.extra_headers.items()}
    for name, value in headers.items():
        if not (HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise SettingsError(
                f"{spec.key_flag} or {spec.flag_form.format('extra_headers')} holds a character "
                "that HTTP cannot carry, such as a line break or a curly quote. Copy it again."
            )
    query = dict(parse_qsl(url.query))
    if not any(map(is_credential, [*headers, *query])) and provider.runs(url):
        usable = spec.ambient_key and provider.variables_serve(url)
        variable = f"set {provider.key_variable} or " if usable else ""
        raise SettingsError(f"{url.hostname} needs a key: {variable}pass {spec.key_flag}.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    path = provider.path if provider.path.startswith(path) else path.rstrip("/")
    base = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{path}"
    return Endpoint(base, headers, query, Secrets.among(url, headers, spec.options.extra_body))


def _credentials(spec: ModelSpec, provider: Provider, url: SplitResult) -> dict[str, str]:
    """A provider's key variable serves that provider and loopback, and no other host."""
    own = spec.ambient_key and provider.variables_serve(url)
    headers = {name: _variable(key) for name, key in provider.header_variables.items() if own}
    key = spec.api_key
    if not key and (own or (spec.ambient_key and is_loopback(url.hostname or ""))):
        key = _variable(provider.key_variable)
    if key:
        headers |= {"authorization": f"Bearer {key}", provider.key_header: key}
    if url.username:
        login = unquote(f"{url.username}:{url.password or ''}")
        headers["authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
    return {name: value for name, value in headers.items() if name and value}


def _split(address: str) -> SplitResult:
    try:
        url = urlsplit(address)
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise SettingsError("A base URL must look like http://127.0.0.1:8000/v1.")
    return url


def _origin(url: SplitResult) -> tuple[str, str | None, int]:
    return url.scheme, url.hostname, url.port or (443 if url.scheme == "https" else 80)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
