"""Works out what a reply cost from its token counts and the model's price."""

from dataclasses import replace

from benchsite.config.price import Price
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
    total = _input_cost(usage, price) + usage.output_tokens * price.output
    return replace(usage, cost=round(total / _TOKENS_PER_PRICE_UNIT, _COST_DECIMAL_PLACES))


def amount_charged(usage: Usage, price: Price | None) -> float:
    """Return what the server says it charged, or else the cost of the tokens that it reported.

    A charge of 0 is not believed, since a gateway may give that for a model whose price it lacks.
    """
    if usage.cost:
        return usage.cost
    known_tokens = replace(
        usage, input_tokens=usage.input_tokens or 0, output_tokens=usage.output_tokens or 0
    )
    return with_cost(known_tokens, price).cost or 0.0


def _input_cost(usage: Usage, price: Price) -> float:
    """Return the cost of the input, in millionths of a dollar."""
    tokens_left = usage.input_tokens or 0
    cost = 0.0
    for tokens, rate in (
        (usage.cached_input_tokens, price.cached_input),
        (usage.cache_write_tokens, price.cache_write),
    ):
        if tokens and rate is not None:
            counted_tokens = min(tokens, tokens_left)
            cost += counted_tokens * rate
            tokens_left -= counted_tokens
    return cost + tokens_left * price.input
