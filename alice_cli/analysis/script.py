"""The text of a script or a sum, parsed within limits, and errors that point into it."""

import ast
import re
from collections.abc import Iterator

from gateway.api import AliceError, BadInput
from gateway.api.values import MAX_TEXT, harmless

MAX_DEPTH = 100
MAX_NODES = 2000

_CONTEXT = 50  # characters shown on each side of a fault
_NUMBERS = "write numbers with no thousands separator, currency sign or percent sign"
_INSTEAD: dict[type, str] = {
    ast.BitAnd: "write and in place of &",
    ast.BitOr: "write or in place of |",
    ast.Invert: "write not in place of ~",
    ast.BitXor: "write ** for a power",
    ast.Tuple: _NUMBERS,
}


class Script:
    """Any number of `name = expression`, then the expression that is the answer."""

    def __init__(self, text: str, label: str = "script") -> None:
        self.label = label
        if len(text) > MAX_TEXT:
            raise BadInput(f"the {label} is over the limit of {MAX_TEXT:,} characters", code="bad-script")
        self._lines = [line.strip() for line in re.split(r"\r\n?|\n", text.strip())]  # there are no blocks to indent
        self.steps = [self._step(statement) for statement in self._parse()]
        if not self.steps:
            raise BadInput(f"the {label} is empty", code="bad-script")
        for name, node in self.steps[:-1]:
            if name is None:
                raise self.fault(node, "this value is thrown away", "give it a name, or put it last")
        self._bound()

    def quote(self, node: ast.expr) -> str:
        """The text of a node, or of its first line."""
        start, end = self._span(node)
        return self._lines[node.lineno - 1][start:end]

    def fault(self, node: ast.expr | ast.stmt, message: str, hint: str = "", code: str = "bad-script") -> BadInput:
        if isinstance(node, ast.Attribute) and node.lineno == node.end_lineno:
            end = self._span(node)[1]
            return self._point(node.lineno, max(end - len(node.attr), 0), end, message, hint, code)
        return self._point(node.lineno, *self._span(node), message, hint, code)

    def unsupported(self, node: ast.expr) -> BadInput:
        hint = _INSTEAD.get(type(getattr(node, "op", node)), "")
        return self.fault(node, "this is not part of the language", hint)

    def locate(self, node: ast.expr, error: AliceError) -> AliceError:
        """Place an error that a function or an operator raised."""
        return self.fault(node, error.message, error.hint, error.code) if isinstance(error, Mistake) else error

    def _parse(self) -> list[ast.stmt]:
        try:
            return ast.parse("\n".join(self._lines)).body
        except SyntaxError as error:
            line = min(error.lineno or 1, len(self._lines))
            start = min(max((error.offset or 0) - 1, 0), len(self._lines[line - 1]))
            hint = _NUMBERS if set(self._lines[line - 1]) & set("$%€£") else ""
            raise self._point(line, start, start + 1, error.msg, hint, "bad-script") from None
        except (RecursionError, MemoryError):
            raise self._too_deep() from None
        except ValueError:
            raise BadInput(f"the {self.label} holds a character that is not text", code="bad-script") from None

    def _step(self, statement: ast.stmt) -> tuple[str | None, ast.expr]:
        match statement:
            case ast.Assign(targets=[ast.Name(name)], value=value):
                return name, value
            case ast.Expr(value):
                return None, value
        raise self.fault(statement, "this is not part of the language", "a line is name = value, or the answer")

    def _bound(self) -> None:
        level, depth, count = [node for _, node in self.steps], 0, 0
        while level:
            depth, count = depth + 1, count + len(level)
            if depth > MAX_DEPTH:
                raise self._too_deep()
            if count > MAX_NODES:
                raise BadInput(f"the {self.label} has over {MAX_NODES:,} parts", "split it up", code="bad-script")
            level = [part for node in level for part in parts(node)]

    def _too_deep(self) -> BadInput:
        message = f"the {self.label} nests or chains over {MAX_DEPTH} operations"
        return BadInput(message, "give its parts names", code="bad-script")

    def _span(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        line = self._lines[node.lineno - 1].encode()  # ast counts bytes
        end = node.end_col_offset if node.end_lineno == node.lineno else None
        return len(line[: node.col_offset].decode()), len(line[:end].decode())

    def _point(self, line: int, start: int, end: int, message: str, hint: str, code: str) -> BadInput:
        left, end = max(start - _CONTEXT, 0), min(end, start + _CONTEXT)
        shown = harmless(self._lines[line - 1][left : end + _CONTEXT], one_line=True)
        place = f"{self.label}, line {line}, column {start + 1}"
        carets = " " * (start - left) + "^" * max(end - start, 1)
        return BadInput(f"{place}: {message}", f"{hint or 'it is here'}\n  {shown}\n  {carets}", code=code)


class Mistake(BadInput):
    """Raised where the place in the script is not known."""

    code = "bad-script"


def parts(node: ast.expr) -> Iterator[ast.expr]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.keyword):
            yield child.value
        elif isinstance(child, ast.expr):
            yield child
