"""A server's address and key. A key goes only to the server that it is meant for, and reaches no notebook or report."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from analysis.core import public
from analysis.core.errors import InputError, MissingInputError

_OPENAI = "https://api.openai.com/v1"
# Each provider's domain, and the variables in which its own tools look for the key.
_PROVIDERS = {
    "api.openai.com": ("OPENAI_API_KEY",),
    "openai.azure.com": ("AZURE_OPENAI_API_KEY",),
    "cognitiveservices.azure.com": ("AZURE_OPENAI_API_KEY",),
    "services.ai.azure.com": ("AZURE_OPENAI_API_KEY",),
    "generativelanguage.googleapis.com": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "api.anthropic.com": ("ANTHROPIC_API_KEY",),
    "openrouter.ai": ("OPENROUTER_API_KEY",),
    "api.mistral.ai": ("MISTRAL_API_KEY",),
    "api.x.ai": ("XAI_API_KEY",),
    "api.together.xyz": ("TOGETHER_API_KEY",),
    "api.fireworks.ai": ("FIREWORKS_API_KEY",),
    "api.groq.com": ("GROQ_API_KEY",),
    "api.deepseek.com": ("DEEPSEEK_API_KEY",),
    "dashscope.aliyuncs.com": ("DASHSCOPE_API_KEY",),
    "dashscope-intl.aliyuncs.com": ("DASHSCOPE_API_KEY",),
    "router.huggingface.co": ("HF_TOKEN",),
}
_THIS_MACHINE = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
_USUAL_IN_A_PATH = re.compile(r"|v\d(beta)?|openai|api|deployments|inference|compatible-mode|chat|completions")
_SHORTEST_SECRET = 8  # A local server's key is often a word such as "none", which a reply may hold by chance.


@dataclass(frozen=True)
class Endpoint:
    """`role` is the parameter that names the model: `model`, or one such as `judge` with a server of its own."""

    name: str
    address: str | None = field(repr=False)  # As the user gave it. None is OpenAI.
    role: str = "model"
    api_key_env: str | None = None
    secrets: tuple[str, ...] = field(default=(), repr=False)  # What else a request holds that must not be stored.

    @classmethod
    def of(cls, model: str, base_url: str | None, role: str = "model", api_key_env: str | None = None) -> "Endpoint":
        """The endpoint for `openai:NAME`, if it can work."""
        address = (base_url or os.environ.get("OPENAI_BASE_URL") or "").strip().rstrip("/") or None
        endpoint = cls(model.partition(":")[2], address, role, api_key_env)
        if not endpoint.name:
            raise InputError(f"openai: needs the model's name on the server. Type `-p {role} openai:NAME`.")
        if not _is_plain(address or _OPENAI):
            source = endpoint.url_parameter if base_url else "OPENAI_BASE_URL"
            raise InputError(
                f"{source} must look like http://127.0.0.1:8000/v1, with no key in it and no query but "
                f"Azure's ?api-version=. {endpoint.key_advice}."
            )
        return endpoint

    def check_key(self) -> None:
        """Stop where a key is needed and there is none."""
        if self.key and not re.fullmatch(r"[ -~]+", self.key):
            raise InputError(f"The key has a character that no key has. {self.key_advice} again.")
        if self.key:
            return
        if self.api_key_env:
            # Quoted only if it looks like a variable's name, since it may be the key itself.
            named = self.api_key_env if re.fullmatch(r"[A-Z0-9]+(_[A-Z0-9]+)+", self.api_key_env) else "that name"
            raise MissingInputError(
                f"There is no key in the environment under {named}. Set that variable, or correct `-p api_key_env`, "
                "which takes the variable's name and not the key."
            )
        if self.provider:
            other = "" if self.address else f", or type `-p {self.url_parameter} URL` for another server"
            raise MissingInputError(f"openai:{self.name} needs a key for {self.server}. {self.key_advice}{other}.")

    @property
    def server(self) -> str:
        """The server, for a message."""
        return "{0.scheme}://{0.netloc}".format(urlsplit(self.address)) if self.address else "OpenAI"

    @property
    def provider(self) -> str | None:
        """The domain of the known provider whose server this is."""
        return _provider_of(self.address or _OPENAI)

    @property
    def url_parameter(self) -> str:
        """The parameter that holds the address."""
        return "base_url" if self.role == "model" else f"{self.role}_base_url"

    @property
    def url(self) -> str:
        """Where requests go. Azure's portal shows the address with /chat/completions, and others without."""
        base, mark, query = (self.address or _OPENAI).partition("?")
        return f"{base.rstrip('/').removesuffix('/chat/completions')}/chat/completions{mark}{query}"

    @property
    def key_variables(self) -> list[str]:
        """The environment variables whose key may go to this server. The first that is set counts."""
        if self.api_key_env:
            return [self.api_key_env]
        names = [] if self.role == "model" else [f"{self.role.upper()}_API_KEY"]
        names += _PROVIDERS.get(self.provider or "", ())
        if _origin(self.address or _OPENAI) == _origin(os.environ.get("OPENAI_BASE_URL", "")):
            names.append("OPENAI_API_KEY")
        return list(dict.fromkeys(names))

    @property
    def key(self) -> str:
        """The key for this server, or "" for none."""
        return next(filter(None, (os.environ.get(name, "").strip() for name in self.key_variables)), "")

    @property
    def key_advice(self) -> str:
        """The start of a sentence that says where this server's key belongs."""
        if not self.key_variables:
            return "Put its key in an environment variable, and name that with `-p api_key_env NAME`"
        in_use = [name for name in self.key_variables if os.environ.get(name, "").strip()]
        return f"Set {' or '.join(in_use[:1] or self.key_variables)}"

    @property
    def headers(self) -> dict[str, str]:
        """What tells the server who is asking."""
        headers = {"Authorization": self.key and f"Bearer {self.key}"}
        if "api-version=" in self.url or (self.provider or "").endswith(".azure.com"):
            headers["api-key"] = self.key
        if self.provider == "api.openai.com":
            headers["OpenAI-Organization"] = os.environ.get("OPENAI_ORG_ID", "")
            headers["OpenAI-Project"] = os.environ.get("OPENAI_PROJECT_ID", "")
        return {name: value for name, value in headers.items() if value}

    def without_secrets(self, text: str) -> str:
        """A reply in which an echo of a secret is blanked."""
        for secret in (self.key, *self.secrets):
            text = text.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else text
        return text

    def quotable(self, words: str) -> str:
        """A server's complaint in one line. Servers quote the key that they refuse, whole or with stars in it."""
        words = self.without_secrets(words).replace(self.name, public.name(self.name))
        in_address = [part for part in urlsplit(self.url).path.split("/") if not _USUAL_IN_A_PATH.fullmatch(part)]
        for secret in filter(None, (self.key, *self.secrets, *(part for part in in_address if part != self.name))):
            words = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[key]", words)
        return " ".join(re.sub(r"\bsk-[\w*-]+|[\w-]*\*{3,}[\w-]*", "[key]", words[:2000]).split())[:400]


def public_address(address: str | None) -> str | None:
    """An address as it may be written. An unknown host or path may hold a key, or name the author's lab."""
    if address is None:
        return None
    parts, provider = urlsplit(address), _provider_of(address)
    host = parts.netloc.rpartition("@")[2]
    if provider and parts.hostname != provider:
        host = f"{public.masked(host.partition(f'.{provider}')[0])}.{provider}"
    elif not provider and parts.hostname not in _THIS_MACHINE:
        host = public.masked(host)
    path = "/".join(part if _USUAL_IN_A_PATH.fullmatch(part) else public.masked(part) for part in parts.path.split("/"))
    is_a_version = re.fullmatch(r"(api-version=(\d{4}-\d\d-\d\d)?-?(preview|v1)?)?", parts.query)
    query = parts.query if is_a_version else public.masked(parts.query)
    return parts._replace(netloc=host, path=path, query=query, fragment="").geturl()


def _provider_of(address: str) -> str | None:
    host = f".{urlsplit(address).hostname}"
    return next((domain for domain in _PROVIDERS if host.endswith(f".{domain}")), None)


def _origin(address: str) -> tuple[str, str | None, int] | None:
    """What makes two addresses one server. None for a text that is no address."""
    try:
        parts = urlsplit(address.strip())
        return parts.scheme, parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None


def _is_plain(address: str) -> bool:
    if not re.fullmatch(r"https?://[^\s/?#@\\]+(/[^\s?#]*)?(\?[^\s#]*)?", address, re.I) or not _origin(address):
        return False
    return all(name == "api-version" for name, _ in parse_qsl(urlsplit(address).query, keep_blank_values=True))
