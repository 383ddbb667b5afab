"""Reads a function's source for signs that its arguments alone do not decide its result."""

from __future__ import annotations

import ast
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

CHANCE = ("random", "secrets")
MOMENTS = ("now", "utcnow", "today", "time_ns", "uuid1", "uuid4", "urandom")
MUTATORS = (
    *("add", "append", "appendleft", "extend", "insert", "update", "setdefault"),
    *("clear", "discard", "pop", "popleft", "popitem", "remove"),
)


def own_modules(folder: str) -> dict[str, ast.Module]:
    """Parses the loaded modules that are resources themselves, not part of an archive."""
    trees = {}
    for name, module in list(sys.modules.items()):
        if getattr(module, "__file__", None) == f"{folder}/{name}.py":
            with open(f"{folder}/{name}.py", "rb") as file:
                trees[name] = ast.parse(file.read())
    return trees


def chance(trees: dict[str, ast.Module]) -> str:
    """Says how the code draws on the clock or on chance, if it does."""
    for tree in trees.values():
        for call in ast.walk(tree):
            if not isinstance(call, ast.Call):
                continue
            *owners, name = ast.unparse(call.func).split(".")
            bare = not call.args and not call.keywords
            if (
                name in MOMENTS
                or any(word in CHANCE for word in (*owners, name))
                or name in ("randint", "randrange", "shuffle", "choice", "uniform")
                or (
                    name in ("time", "localtime", "gmtime")
                    and bare
                    and owners in ([], ["time"])
                )
                or (name == "strftime" and owners == ["time"] and len(call.args) == 1)
            ):
                return f"it calls {ast.unparse(call.func)}()"
    return ""


def state(trees: dict[str, ast.Module], cls: type) -> str:
    """Says what the class carries from one row to the next, if anything."""
    for base in cls.__mro__:
        tree = trees.get(base.__module__)
        if tree is None:
            continue
        shared = {
            target.id
            for statement in tree.body
            if isinstance(statement, (ast.Assign, ast.AnnAssign))
            for target in ast.walk(statement)
            if isinstance(target, ast.Name) and isinstance(target.ctx, ast.Store)
        }
        for node in ast.walk(tree):
            if isinstance(node, ast.ClassDef) and node.name == base.__name__:
                for method in node.body:
                    if (
                        isinstance(method, ast.FunctionDef)
                        and method.name != "__init__"
                    ):
                        for change in changes(method, shared | {node.name}):
                            return f"{method.name}() changes {change}"
    return ""


def changes(method: ast.FunctionDef, shared: set[str]) -> Iterator[str]:
    """Yields what a method changes that outlasts the call."""
    parameters = [
        node.arg for node in ast.walk(method.args) if isinstance(node, ast.arg)
    ]
    declared = {
        name for n in ast.walk(method) if isinstance(n, ast.Global) for name in n.names
    }
    local = {n.id for n in ast.walk(method) if isinstance(n, ast.Name) and stores(n)}
    lasting = (shared - local - set(parameters)) | declared | {"self", "cls"}
    inputs = set(parameters) - lasting

    pending: list[ast.AST] = list(method.body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.If) and loads_once(node, inputs):
            pending += node.orelse
            continue
        pending += ast.iter_child_nodes(node)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            changed = node.func.value if node.func.attr in MUTATORS else None
        else:
            changed = node if isinstance(node, ast.expr) and stores(node) else None
        root = changed
        while isinstance(root, (ast.Attribute, ast.Subscript)):
            root = root.value
        if changed and isinstance(root, ast.Name) and root.id in lasting:
            yield ast.unparse(changed)


def stores(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))


def loads_once(branch: ast.If, inputs: set[str]) -> bool:
    """Recognises 'if self.x is None: self.x = load()', which no row has a say in."""
    subject = ast.unparse(branch.test).removesuffix(" is None")
    nodes = [node for statement in branch.body for node in ast.walk(statement)]
    return (
        subject != ast.unparse(branch.test)
        and any(stores(node) and ast.unparse(node) == subject for node in nodes)
        and not any(isinstance(node, ast.Name) and node.id in inputs for node in nodes)
        and not any(isinstance(node, ast.Return) for node in nodes)
        and "forward" not in (getattr(node, "attr", "") for node in nodes)
    )
