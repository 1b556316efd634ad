"""What can be told of a script without any data: its syntax, its names, and the shape of its calls."""

import ast
from collections.abc import Collection
from functools import lru_cache

from alice_cli.analysis.language import functions
from alice_cli.analysis.language.operators import OPERATORS
from alice_cli.analysis.script import Mistake, Script, parts
from alice_cli.analysis.values import FIELDS
from gateway.api import did_you_mean
from gateway.api.values import harmless

TRUTHS = {"true": True, "false": False}


@lru_cache(maxsize=64)
def checked(text: str, label: str = "script", given: frozenset[str] = frozenset()) -> Script:
    """`given` are the names that the script will be handed."""
    script, names = Script(text, label), {*TRUTHS, *given}
    for name, node in script.steps:
        _check(script, node, names)
        names.add(name or "")
    return script


def _check(script: Script, node: ast.expr, names: Collection[str]) -> None:
    inner = list(parts(node))
    match node:
        case ast.Constant(str(text)):
            if harmless(text) != text:
                raise script.fault(node, "this holds a control character")
        case ast.Constant(int(number) | float(number)):
            if abs(number) > 1e300:
                raise script.fault(node, "this number is too large")
        case ast.Name(name):
            if name not in names:
                raise script.fault(node, f'no name "{name}"{did_you_mean(name, names)}', _meant_by(name))
        case ast.Call(ast.Name(name) as called):
            try:
                _check_call(name.lower(), node)
            except Mistake as mistake:
                raise script.locate(called, mistake) from None
            inner.remove(called)
        case ast.Call(ast.Attribute(_, name)):
            raise script.fault(node, "there are no methods", f"call a function on the series, as in {name}(x)")
        case ast.Dict(keys):
            if not all(isinstance(key, ast.Constant) and isinstance(key.value, str) for key in keys):
                raise script.fault(node, "the keys of a dict are text in quotes")
        case ast.Subscript(_, ast.Slice(step=None) as span):
            inner = [node.value, *parts(span)]
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.BoolOp(op=op) if type(op) in OPERATORS:
            pass
        case ast.Compare(ops=ops) if all(type(op) in OPERATORS for op in ops):
            pass
        case ast.Attribute() | ast.Subscript() | ast.List() | ast.IfExp():
            pass
        case _:
            raise script.unsupported(node)
    for part in inner:
        _check(script, part, names)


def _check_call(name: str, call: ast.Call) -> None:
    signature = functions.parameters(name)
    keywords = [keyword.arg or "**" for keyword in call.keywords]
    try:
        if wrong := next((keyword for keyword in keywords if keyword not in signature.parameters), None):
            raise TypeError(f'no argument "{wrong}"{did_you_mean(wrong, signature.parameters)}')
        if len(set(keywords)) < len(keywords):
            raise TypeError("an argument is given twice")
        signature.bind(*call.args, **dict.fromkeys(keywords))
    except TypeError as error:
        raise Mistake(f"{name}: {error}", f"write {functions.usage(name)}") from None


def _meant_by(name: str) -> str:
    if name in FIELDS:
        return f'write bars("SPY").{name}, with your symbol'
    if name.lower() in functions.NAMES:
        return f"call it: {functions.usage(name.lower())}"
    return f'a symbol goes in quotes: bars("{name}")' if name.isupper() else ""
