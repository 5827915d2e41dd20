"""The Capabilities page: which features, such as tools or images, each model supports."""

from collections.abc import Container, Iterator, Mapping

from benchsite.analysis.capabilities import Matrix, capability_matrix
from benchsite.records.run_set import RunSet
from benchsite.render.blocks import Block, Heading, Muted, Paragraph
from benchsite.render.views.capabilities import matrix_view
from benchsite.site.context import Context


def published_capabilities(
    runs: RunSet,
    retired: Container[str],
    max_age_days: float,
    model_fingerprints: Mapping[str, str] | None = None,
) -> Matrix:
    """Return what the runs show about the capabilities of each model that is not retired.

    A finding is marked as stale if it is too old, or if the model's settings no longer have the
    fingerprint that they had then. Age counts from the newest run and not from the clock, so that
    the same results always give the same site.
    """
    if not runs.runs:
        return {}
    newest_time = max(stored.run.provenance.finished for stored in runs.runs)
    cells_by_model = capability_matrix(runs, newest_time, max_age_days, model_fingerprints)
    return {model: cells for model, cells in cells_by_model.items() if model not in retired}


def capabilities_content(capabilities: Matrix, context: Context) -> Iterator[Block]:
    """Yield the blocks of the Capabilities page."""
    yield Heading(1, "Capabilities")
    introduction = (
        "The features that each model supported when it was tested on its server. "
        "Each cell links to the evidence."
    )
    yield Paragraph(Muted(introduction))
    yield from matrix_view(capabilities, context.detail())
