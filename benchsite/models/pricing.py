"""Works out what a reply cost from its token counts and the model's price."""

from dataclasses import replace

from benchsite.config.models import Price
from benchsite.records.outcome import Usage

_TOKENS_PER_PRICE_UNIT = 1e6
# Rounding keeps floating-point noise out of the stored results.
_COST_DECIMAL_PLACES = 12


def with_cost(usage: Usage, price: Price | None) -> Usage:
    """Return `usage` with its cost at `price`.

    If there is no price or a count is unknown, any cost that the server reported is left as it is.
    """
    if price is None or usage.input_tokens is None or usage.output_tokens is None:
        return usage
    total = usage.input_tokens * price.input + usage.output_tokens * price.output
    return replace(usage, cost=round(total / _TOKENS_PER_PRICE_UNIT, _COST_DECIMAL_PLACES))
