"""A server's address and key. The key reaches no notebook, log or report."""

import os
import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from analysis.core.errors import InputError

_SHORTEST_SECRET = 8  # A local server's key is often a word such as "none", which a reply may hold by chance.


@dataclass(frozen=True)
class Endpoint:
    """`role` is the parameter that names the model: `model`, or one such as `judge` with a server of its own."""

    name: str
    address: str | None  # As the user gave it. None is OpenAI.
    role: str = "model"

    @classmethod
    def of(cls, model: str, base_url: str | None, role: str = "model") -> "Endpoint":
        """The endpoint for `openai:NAME`, if it can work."""
        address = (base_url or os.environ.get("OPENAI_BASE_URL") or "").rstrip("/") or None
        endpoint = cls(model.partition(":")[2], address, role)
        if not endpoint.name:
            raise InputError(f"openai: needs the model's name on the server. Type `-p {role} openai:NAME`.")
        parts = urlsplit(address or "https://default")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username or endpoint._has_other_query:
            raise InputError(
                f"{endpoint.url_parameter} must look like http://127.0.0.1:8000/v1, with no key in it and no query but "
                "Azure's ?api-version=. The key comes from OPENAI_API_KEY."
            )
        return endpoint

    def check_key(self) -> None:
        """Stop where there is neither a server nor a key for OpenAI's."""
        if self.address is None and not self.key:
            raise InputError(
                f"openai:{self.name} needs a server. Set OPENAI_API_KEY for OpenAI, or type "
                f"`-p {self.url_parameter} URL`."
            )

    @property
    def server(self) -> str:
        """The server, for a message."""
        return self.address or "OpenAI"

    @property
    def url_parameter(self) -> str:
        """The parameter that holds the address."""
        return "base_url" if self.role == "model" else f"{self.role}_base_url"

    @property
    def base(self) -> str | None:
        """What comes before /chat/completions. Azure's portal shows the address with that ending."""
        return self.address and self.address.partition("?")[0].rstrip("/").removesuffix("/chat/completions")

    @property
    def query(self) -> dict[str, str]:
        """The address's query, which goes with every request."""
        return dict(parse_qsl(urlsplit(self.address or "").query, keep_blank_values=True))

    @property
    def _has_other_query(self) -> bool:
        return bool(self.query.keys() - {"api-version"})

    @property
    def is_azure(self) -> bool:
        """Azure takes its key in a header of its own."""
        return "api-version" in self.query or (urlsplit(self.address or "").hostname or "").endswith(".azure.com")

    @property
    def key(self) -> str:
        """The first that is set of the role's own key (as in JUDGE_API_KEY), Azure's, and OPENAI_API_KEY."""
        names = [] if self.role == "model" else [f"{self.role.upper()}_API_KEY"]
        if self.is_azure:
            names.append("AZURE_OPENAI_API_KEY")
        keys = (os.environ.get(name, "").strip() for name in (*names, "OPENAI_API_KEY"))
        return next(filter(None, keys), "")

    def without_key(self, text: str) -> str:
        """A reply in which an echo of the key is blanked."""
        return text.replace(self.key, "[key]") if len(self.key) >= _SHORTEST_SECRET else text

    def quotable(self, words: str) -> str:
        """A server's complaint in one line. Servers quote the key that they refuse, whole or with stars in it."""
        words = self.without_key(words)
        if self.key:
            words = re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", "[key]", words)
        return " ".join(re.sub(r"\bsk-[\w*-]+|[\w-]*\*{3,}[\w-]*", "[key]", words[:2000]).split())[:400]
