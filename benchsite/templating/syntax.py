"""Rewriting a parsed template, so that a row's own fields win over Python's and Jinja's names.

A cell can never be called. So `range(3)` and `order.items()` keep their usual meanings, while
`range` and `order.items` are fields of the row.
"""

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from benchsite.files.values import as_text
from benchsite.templating.environment import (
    AS_DATA_FILTER,
    ENVIRONMENT,
    PRINTED_FILTER,
    REFUSE_TEXT_FILTER,
    URL_FILTER,
)

ROW_VARIABLE = "_benchsite_row"
"""A rewritten template may read all of a row's cells from this variable."""

VALUE_VARIABLE = "benchsite_value"
"""`keep_lone_value` makes a template set this variable."""

_JINJA_NAMES = {*ENVIRONMENT.globals, "self"}


def rewrite(tree: nodes.Template) -> None:
    """Change a parsed template in place, as this module's description says."""
    _Rewriter(tree).visit(tree)
    tree.set_environment(ENVIRONMENT)


def keep_lone_value(tree: nodes.Template) -> bool:
    """If a template prints one expression and no more, make it keep the value, and return true."""
    if len(tree.body) != 1 or not isinstance(tree.body[0], nodes.Output):
        return False
    parts = tree.body[0].nodes
    positions = [position for position, part in enumerate(parts) if not _is_blank(part)]
    if len(positions) != 1:
        return False

    value = _filtered(parts[positions[0]], AS_DATA_FILTER)
    parts[positions[0]] = nodes.Name(VALUE_VARIABLE, "load")
    tree.body.insert(0, nodes.Assign(nodes.Name(VALUE_VARIABLE, "store"), value, lineno=1))
    tree.set_environment(ENVIRONMENT)
    return True


def escape_for_url(tree: nodes.Template) -> None:
    """Make a template escape each value that it prints, as a part of an address."""
    for output in tree.find_all(nodes.Output):
        for position, part in enumerate(output.nodes):
            if isinstance(part, nodes.TemplateData):
                continue
            # What the user has escaped already must not be escaped twice.
            if not (isinstance(part, nodes.Filter) and part.name == "urlencode"):
                output.nodes[position] = _filtered(part, URL_FILTER)
    tree.set_environment(ENVIRONMENT)


def _is_blank(part: nodes.Expr) -> bool:
    return isinstance(part, nodes.TemplateData) and not part.data.strip()


def _filtered(expression: nodes.Expr, name: str) -> nodes.Filter:
    """Return the expression `expression | name`."""
    return nodes.Filter(expression, name, [], [], None, None, lineno=expression.lineno)


class _Rewriter(NodeTransformer):
    """Jinja calls the method `visit_Kind` for each node of that kind, and uses its result."""

    def __init__(self, tree: nodes.Template) -> None:
        self._own_names = {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
        # A node's `==` compares its content, so called nodes are told apart by their identity.
        self._called_ids = {id(call.node) for call in tree.find_all(nodes.Call)}
        self._names_of_literals = set()
        for assignment in tree.find_all(nodes.Assign):
            if isinstance(assignment.target, nodes.Name) and self._is_literal(assignment.node):
                self._names_of_literals.add(assignment.target.name)

    def visit_Name(self, node: nodes.Name) -> nodes.Node:
        """Make a name such as `range` stand for the column, which it does in capital letters."""
        is_jinja_name = node.name in _JINJA_NAMES and node.name not in self._own_names
        if is_jinja_name and id(node) not in self._called_ids:
            node.name = node.name.upper()
        return node

    def visit_Getattr(self, node: nodes.Getattr) -> nodes.Node:
        """Read `order.items` as `order["items"]`."""
        self.generic_visit(node)
        if id(node) in self._called_ids:
            return node
        return nodes.Getitem(node.node, nodes.Const(node.attr), node.ctx, lineno=node.lineno)

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        """Make `~` print its operands as `{{ }}` does."""
        self.generic_visit(node)
        node.nodes = [_filtered(operand, PRINTED_FILTER) for operand in node.nodes]
        return node

    def visit_For(self, node: nodes.For) -> nodes.Node:
        """Refuse to loop over text, unless it is typed in the template, as "ABCD" may be."""
        self.generic_visit(node)
        assert isinstance(node.iter, nodes.Expr)
        if not self._is_literal(node.iter):
            node.iter = _filtered(node.iter, REFUSE_TEXT_FILTER)
        return node

    def visit_Output(self, node: nodes.Output) -> nodes.Node:
        """Make `{{ true }}`, `{{ none }}` or `{{ 2024 }}` print a column of that name, if any."""
        self.generic_visit(node)
        for position, part in enumerate(node.nodes):
            if isinstance(part, nodes.Const) and not isinstance(part.value, str):
                column = nodes.Const(as_text(part.value) or "none")
                get_cell = nodes.Getattr(nodes.Name(ROW_VARIABLE, "load"), "get", "load")
                node.nodes[position] = nodes.Call(get_cell, [column, part], [], None, None)
        return node

    def _is_literal(self, node: nodes.Node | None) -> bool:
        """Return whether an expression is a constant, or is cut or filtered from one."""
        if isinstance(node, nodes.Getitem | nodes.Filter):
            return self._is_literal(node.node)
        if isinstance(node, nodes.Name):
            return node.name in self._names_of_literals
        return isinstance(node, nodes.Const)
