"""Tells the user which models have no price, as `init` and `run --dry-run` both do."""

from collections.abc import Sequence


def no_price_notice(model_names: Sequence[str]) -> str:
    """Return sentences that say what is lost without a price, and how to give one."""
    names = ", ".join(f'"{name}"' for name in model_names)
    return (
        f"There is no price for {names}, so a cost is known only if the server reports it. "
        "Set `price: {input: ..., output: ...}` in US dollars for a million tokens."
    )
