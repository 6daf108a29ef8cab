"""What tokens cost, by the list prices that the library genai-prices holds. Nothing is looked up online."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass


@dataclass(frozen=True)
class Price:
    """An amount in US dollars, and whose price list gave it."""

    dollars: float
    provider: str

    def __str__(self) -> str:
        amount = f"${self.dollars:,.2f}" if self.dollars >= 0.1 else f"${self.dollars:.4f}"
        return f"about {amount} at {self.provider}'s list prices"


def price_of(model: str, base_url: str | None, usages: Iterable[Mapping[str, int]]) -> Price | None:
    """The price of some requests to `openai:NAME`. None for any other model, and for one that has no listed price."""
    kind, _, name = model.partition(":")
    if kind != "openai":
        return None
    from genai_prices import Usage, calc_price

    # Request by request, since some prices depend on a request's length.
    requests = [
        Usage(
            input_tokens=usage.get("input", 0),
            output_tokens=usage.get("output", 0),
            cache_read_tokens=min(usage.get("cached", 0), usage.get("input", 0)),
            cache_write_tokens=min(
                usage.get("cache_written", 0), max(0, usage.get("input", 0) - usage.get("cached", 0))
            ),
        )
        for usage in usages
    ]
    for address in (base_url, None):  # Behind a gateway that is not known, the name may still tell the provider.
        with suppress(LookupError):
            provider = calc_price(Usage(input_tokens=0), name, provider_api_url=address).provider
            total = sum(calc_price(usage, name, provider_id=provider.id).total_price for usage in requests)
            return Price(float(total), provider.name)
    return None
