"""Reading promptfoo's providers, in each of the forms in which one can be written."""

from dataclasses import dataclass

from benchsite.conversion.promptfoo.source import DATA_SUFFIXES, Node
from benchsite.conversion.result import Unsupported
from benchsite.errors import UserError

_KEYS = ("id", "label", "config", "prompts", "transform", "delay", "env")


@dataclass(frozen=True)
class Provider:
    """One provider, as it is written."""

    id: str
    node: Node
    """This is a mapping with the provider's keys, such as `label`."""

    @property
    def config(self) -> dict[str, Node]:
        """Return the settings under `config`."""
        return self.node["config"].loaded().fields()

    @property
    def labels(self) -> tuple[str, ...]:
        """Return the names by which a test can choose this provider."""
        return (self.node["label"].text, self.id)

    @property
    def title(self) -> str:
        """Return the words that name the provider in a note. An address may hold a key."""
        name = self.node["label"].text or self.id
        return f"provider {'http' if name.startswith('http') else name}"


def read_providers(section: Node) -> list[Provider]:
    """Return the providers in a list, any entry of which may be a file that holds some."""
    source = section.source
    providers = []
    for entry in section.entries():
        with source.notes.leaving_out_if_unsupported("provider", entry.where):
            nodes = [entry]
            if entry.names_a_file and entry.text.endswith(DATA_SUFFIXES):
                nodes = []
                for path in source.find_files(entry.text):
                    nodes += source.read_data(path).entries()
            providers += [read_provider(node) for node in nodes]
    return providers


def read_provider(node: Node) -> Provider:
    """Return a provider that is an id, a mapping with an `id`, or a mapping under its id."""
    if not isinstance(node.raw, dict):
        return Provider(node.text, node.holding({}))
    if "$ref" in node.raw:
        raise Unsupported("Its `$ref` leads nowhere.")
    provider_id = node["id"].text
    if not provider_id and len(node.raw) == 1 and not node.raw.keys() & _KEYS:
        [(provider_id, node)] = node.fields().items()
    if not provider_id:
        raise UserError(
            f"{node.where}: the provider has no id. Add one, such as `id: openai:gpt-4o-mini`."
        )
    node.source.note_other_keys(node.fields(), _KEYS, "provider")
    for name, variable in node["env"].fields().items():
        reason = "It is not set for a run. It is used only if it is a part of an address."
        node.source.notes.change(f"environment variable {name}", variable.where, reason)
    return Provider(provider_id, node)
