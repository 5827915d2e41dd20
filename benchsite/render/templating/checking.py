"""Finds mistakes in a project's templates before any page is built.

Some of these mistakes would otherwise pass in silence: a misspelt file name or block name simply
has no effect on the site.
"""

from collections.abc import Iterator, Mapping

from jinja2 import Environment, TemplateSyntaxError, nodes

from benchsite.errors import Problems, UserError, did_you_mean, suggest
from benchsite.render.templating.messages import explain_missing_template, explain_syntax_error
from benchsite.render.templating.sources import (
    BUILT_IN_PREFIX,
    UserTemplate,
    available_names,
    built_in_names,
    read_built_in,
)

Reference = nodes.Extends | nodes.Include | nodes.Import | nodes.FromImport
"""A tag by which one template uses another."""

_PAGE_TEMPLATE = "page.html"


def check_templates(environment: Environment, templates: Mapping[str, UserTemplate]) -> None:
    """Raise UserError with every mistake that shows in the templates without rendering them."""
    problems = Problems()
    trees = {}
    for name, template in templates.items():
        with problems.gathering():
            trees[name] = _parse(environment, name, template)
    # What an unparsed template includes is unknown, so the other checks could be wrong.
    problems.raise_any()

    known_names = available_names(templates)
    for name, tree in trees.items():
        path = templates[name].path
        for line, mistake in _missing_templates(tree, known_names):
            problems.add(f"{path}:{line}: {mistake}")
        for line, mistake in _unknown_blocks(environment, tree):
            problems.add(f"{path}:{line}: {mistake}")
        for line, mistake in _text_outside_blocks(tree):
            problems.add(f"{path}:{line}: {mistake}")
        if name == _PAGE_TEMPLATE and _omits_the_content(tree):
            problems.add(
                f"{path}:1: this template never shows `content`, so every page would be empty. "
                f'Start it with {{% extends "{BUILT_IN_PREFIX}{name}" %}}, '
                "or add {{ content }}."
            )
    for name in _unused_names(trees):
        all_names = ", ".join(sorted(built_in_names()))
        hint = did_you_mean(name, built_in_names()) or f"The built-in templates are {all_names}."
        problems.add(
            f"{templates[name].path}: this file overrides no built-in template, and no template "
            f"includes it. Rename it or remove it. {hint}"
        )
    problems.raise_any()


def _parse(environment: Environment, name: str, template: UserTemplate) -> nodes.Template:
    """Return a template's syntax tree. Raise UserError if the template does not compile."""
    if name.startswith(BUILT_IN_PREFIX):
        raise UserError(
            f'{template.path}: names that start with "{BUILT_IN_PREFIX}" are reserved for the '
            "built-in templates. Move the file up into the templates folder itself."
        )
    try:
        # Compiling finds more than parsing does, such as a filter that does not exist.
        environment.get_template(name)
        return environment.parse(template.text)
    except TemplateSyntaxError as error:
        raise UserError(f"{template.path}:{error.lineno}: {explain_syntax_error(error)}") from None
    except (RecursionError, SyntaxError):
        # Jinja compiles a template to Python, which limits how deeply code can nest.
        raise UserError(
            f"{template.path}:1: this template is nested too deeply to compile. Simplify it."
        ) from None


def _references(tree: nodes.Template) -> Iterator[Reference]:
    """Yield the tags by which a template uses other templates."""
    return tree.find_all((nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport))


def _literal_names(reference: Reference) -> list[str] | None:
    """Return the names that a tag tries in turn, or None if they are computed while rendering."""
    target = reference.template
    choices = target.items if isinstance(target, nodes.List | nodes.Tuple) else [target]
    names = []
    for choice in choices:
        if not isinstance(choice, nodes.Const):
            return None
        names.append(str(choice.value))
    return names


def _missing_templates(tree: nodes.Template, known_names: set[str]) -> Iterator[tuple[int, str]]:
    """Yield a line number and a message for each tag that needs a template that does not exist."""
    for reference in _references(tree):
        if isinstance(reference, nodes.Include) and reference.ignore_missing:
            continue
        names = _literal_names(reference)
        if names and known_names.isdisjoint(names):
            yield reference.lineno, explain_missing_template(names[0], known_names)


def _unknown_blocks(environment: Environment, tree: nodes.Template) -> Iterator[tuple[int, str]]:
    """Yield a line number and a message for each block that the extended built-in does not have."""
    extends = tree.find(nodes.Extends)
    names = _literal_names(extends) if extends else None
    if not names or not names[0].startswith(BUILT_IN_PREFIX):
        return
    parent_name = names[0]
    parent_text = read_built_in(parent_name)
    if parent_text is None:
        return
    parent_blocks = [block.name for block in environment.parse(parent_text).find_all(nodes.Block)]
    for node in tree.body:
        if isinstance(node, nodes.Block) and node.name not in parent_blocks:
            if parent_blocks:
                fix = suggest(node.name, parent_blocks)
            else:
                fix = "It has no blocks, so include it instead of extending it."
            yield node.lineno, f'{parent_name} has no block "{node.name}". {fix}'


def _text_outside_blocks(tree: nodes.Template) -> Iterator[tuple[int, str]]:
    """Yield a line number and a message for text that follows `extends`, which Jinja discards."""
    follows_extends = False
    for node in tree.body:
        if isinstance(node, nodes.Extends):
            follows_extends = True
        if not follows_extends or not isinstance(node, nodes.Output):
            continue
        for piece in node.nodes:
            is_blank = isinstance(piece, nodes.TemplateData) and not piece.data.strip()
            if not is_blank:
                yield (
                    piece.lineno,
                    "in a template that extends another, text outside a block is never shown. "
                    "Move it between {% block NAME %} and {% endblock %}.",
                )
                break


def _omits_the_content(tree: nodes.Template) -> bool:
    """Return whether a template neither uses the variable `content` nor uses another template."""
    if any(_references(tree)):
        return False
    return all(variable.name != "content" for variable in tree.find_all(nodes.Name))


def _unused_names(trees: Mapping[str, nodes.Template]) -> list[str]:
    """Return the templates that are not overrides, and that no override leads to."""
    used = {name for name in trees if name in built_in_names()}
    unvisited = list(used)
    while unvisited:
        for reference in _references(trees[unvisited.pop()]):
            names = _literal_names(reference)
            if names is None:
                # A computed name could be any file. Files in subfolders get the benefit of the
                # doubt. The others do not, so that a misspelt override is still reported.
                names = [name for name in trees if "/" in name]
            newly_used = set(names).intersection(trees) - used
            used |= newly_used
            unvisited.extend(newly_used)
    return sorted(set(trees) - used)
