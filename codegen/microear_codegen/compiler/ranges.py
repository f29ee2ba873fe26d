"""Interval analysis: proves that no value leaves 32 bits, its variable's range or its array."""

from collections.abc import Hashable

from microear_codegen.compiler import ir
from microear_codegen.compiler.algebra import OPERATIONS, OPPOSITE
from microear_codegen.language import I32, Range, SpecError

# What is known at one point, of locals by name and of variables by buffer. None: never reached.
Facts = dict[Hashable, Range]
ZERO = Range(0, 0)


def widen(known: Range | None, seen: Range) -> Range:
    return seen if known is None or known is ir.UNREACHED else known | seen


def merge(a: Facts | None, b: Facts | None) -> Facts | None:
    if a is None or b is None:
        return b if a is None else a
    return {key: a[key] | b[key] for key in a if key in b}


def combine(op: str, a: Range, b: Range) -> Range:
    if op in ("&", "|", "^"):
        if op == "&" and max(a.low, b.low) >= 0:
            return Range(0, min(side.high for side in (a, b) if side.low >= 0))
        top = (1 << max(max(a.high, ~a.low), max(b.high, ~b.low)).bit_length()) - 1
        return Range(0 if min(a.low, b.low) >= 0 else ~top, top)
    # The other operations are monotonic in each operand, so the extremes are at the corners.
    corners = [OPERATIONS[op](x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
    return Range(min(corners), max(corners))


def narrow(value: Range, op: str, other: Range) -> Range | None:
    """The part of `value` for which `value op other` can hold."""
    low, high = value.low, value.high
    if op in ("<", "<=", "=="):
        high = min(high, other.high - (op == "<"))
    if op in (">", ">=", "=="):
        low = max(low, other.low + (op == ">"))
    if op == "!=" and other.low == other.high:
        low, high = low + (low == other.low), high - (high == other.low)
    return Range(low, high) if low <= high else None


def increment(statement: ir.Node) -> ir.Binary | None:
    """The right side of `x = x + e` or `x = x - e`."""
    match statement:
        case ir.Assign(name, ir.Binary("+" | "-", ir.Local(same), step) as value):
            if same == name and name not in ir.names_read(step):
                return value
    return None


def accumulators(loop: ir.For) -> set[str]:
    """Locals that the loop only adds to. Their bounds follow from the trip count, in one step."""
    names = ir.names_assigned(loop.body)
    for node in ir.walk(loop.body):
        if isinstance(node, ir.Assign | ir.For) and not increment(node):
            names.discard(node.name)
        elif isinstance(node, ir.Compare):
            names -= ir.names_read(node)
    return names


def analyse(function: ir.Function, arguments: list[Range]) -> None:
    Analysis().call(function, arguments)


class Analysis:
    def __init__(self) -> None:
        self.results: dict[tuple[ir.Function, tuple[Range, ...]], Range | None] = {}
        self.accumulators: dict[int, set[str]] = {}

    def call(self, function: ir.Function, arguments: list[Range]) -> Range | None:
        key = (function, tuple(arguments))
        if key not in self.results:
            run = Run(self, function)
            facts: Facts = {}
            for name, argument in zip(function.parameters, arguments, strict=True):
                run.assign(facts, name, argument)
            if run.block(function.body, facts) is not None and run.result:
                raise SpecError(f"{function.name} does not always return a value")
            self.results[key] = run.result
        return self.results[key]


class Run:
    """One function, for one set of argument ranges."""

    def __init__(self, analysis: Analysis, function: ir.Function) -> None:
        self.analysis = analysis
        self.function = function
        self.result: Range | None = None
        self.broken: Facts | None = None
        self.line = function.name

    def demand(self, value: Range, within: Range, what: str) -> None:
        if value not in within:
            raise SpecError(f"{self.line}: {what} could be {value}, outside {within}")

    def assign(self, facts: Facts, name: str, value: Range) -> None:
        facts[name] = value
        self.function.locals[name] = widen(self.function.locals.get(name), value)

    def block(self, body: list[ir.Statement], facts: Facts | None) -> Facts | None:
        for statement in body:
            if facts is not None:
                self.line = statement.line
                facts = self.statement(statement, facts)
        return facts

    def statement(self, statement: ir.Statement, facts: Facts) -> Facts | None:
        match statement:
            case ir.Assign(name, value):
                result = self.value(value, facts)
                if ("added", name) in facts and isinstance(value, ir.Binary):
                    step = self.value(value.right, facts)
                    facts["added", name] = combine(value.op, facts["added", name], step)
                self.assign(facts, name, result)
            case ir.Store(buffer, index, value):
                result = self.value(value, facts)
                self.demand(result, buffer.range, buffer.name)
                if index is None:
                    facts[buffer] = result
                else:
                    self.index(buffer, index, facts)
            case ir.Do(call):
                self.call(call, facts)
            case ir.If(condition, then, otherwise):
                true, false = self.split(condition, facts)
                return merge(self.block(then, true), self.block(otherwise, false))
            case ir.For():
                return self.loop(statement, facts)
            case ir.Break():
                self.broken = merge(self.broken, facts)
                return None
            case ir.Return(returned):
                if returned is not None:
                    self.result = widen(self.result, self.value(returned, facts))
                    self.function.returns = widen(self.function.returns, self.result)
                return None
        return facts

    def loop(self, loop: ir.For, before: Facts) -> Facts | None:
        start, stop = self.value(loop.start, before), self.value(loop.stop, before)
        if loop.step > 0:
            longest = range(start.low, stop.high, loop.step)
            always_entered, last = start.high < stop.low, stop.high - 1
        else:
            longest = range(start.high, stop.low, loop.step)
            always_entered, last = start.low > stop.high, stop.low + 1
        if not longest:
            return before
        last = longest[-1] if start.low == start.high else last
        counter = Range(min(longest[0], last), max(longest[0], last))
        self.assign({}, loop.name, start | combine("+", counter, Range(loop.step, loop.step)))
        if id(loop) not in self.analysis.accumulators:
            self.analysis.accumulators[id(loop)] = accumulators(loop)
        sums = sorted(name for name in self.analysis.accumulators[id(loop)] if name in before)
        outer_broken, self.broken = self.broken, None
        head = before | {("added", name): ZERO for name in sums} | {loop.name: counter}
        after = None
        # Each pass covers at least one more trip, so stopping at the trip count is sound.
        for _ in longest:
            end = self.block(loop.body, dict(head))
            after = merge(after, end)
            if end is None:
                break
            following = {key: head[key] | end[key] for key in head if key in end}
            for name in sums:
                added = combine("*", end["added", name], Range(0, len(longest) - 1))
                following[name] = combine("+", before[name], added)
                following["added", name] = ZERO
            if following == head:
                break
            head = following
        after, self.broken = merge(after, self.broken), outer_broken
        if after is not None:
            for name in sums:
                added = combine("*", after.pop(("added", name)), Range(0, len(longest)))
                if ("added", name) in before:
                    after["added", name] = combine("+", before["added", name], added)
        after = after if always_entered else merge(before, after)
        if after is not None:
            after.pop(loop.name, None)
        return after

    def split(self, condition: ir.Expr, facts: Facts) -> tuple[Facts | None, Facts | None]:
        """What is known when the condition holds, and when it does not."""
        if isinstance(condition, ir.Logic):
            true, false = self.split(condition.left, facts)
            undecided = true if condition.op == "and" else false
            then = (None, None) if undecided is None else self.split(condition.right, undecided)
            if condition.op == "and":
                true, false = then[0], merge(false, then[1])
            else:
                true, false = merge(true, then[0]), then[1]
        else:
            assert isinstance(condition, ir.Compare)
            sides = self.value(condition.left, facts), self.value(condition.right, facts)
            true = self.assume(condition, condition.op, sides, facts)
            false = self.assume(condition, OPPOSITE[condition.op], sides, facts)
        condition.range = widen(condition.range, Range(int(false is None), int(true is not None)))
        return true, false

    @staticmethod
    def assume(test: ir.Compare, op: str, sides: tuple[Range, Range], facts: Facts) -> Facts | None:
        mirrored = op.translate(str.maketrans("<>", "><"))
        left, right = narrow(sides[0], op, sides[1]), narrow(sides[1], mirrored, sides[0])
        if left is None or right is None:
            return None
        facts = dict(facts)
        for side, known in ((test.left, left), (test.right, right)):
            if isinstance(side, ir.Local):
                facts[side.name] = known
            elif isinstance(side, ir.Load) and side.index is None:
                facts[side.buffer] = known
        return facts

    def index(self, buffer: ir.Buffer, index: ir.Expr, facts: Facts) -> Range:
        known = self.value(index, facts)
        self.demand(known, Range(0, len(buffer) - 1), f"the index into {buffer.name}")
        return known

    def call(self, call: ir.Call, facts: Facts) -> Range | None:
        result = self.analysis.call(call.function, [self.value(a, facts) for a in call.arguments])
        for buffer in call.function.writes:
            facts.pop(buffer, None)
        return result

    def value(self, node: ir.Expr, facts: Facts) -> Range:
        result = self.compute(node, facts)
        self.demand(result, I32, "a value")
        node.range = widen(node.range, result)
        return result

    def compute(self, node: ir.Expr, facts: Facts) -> Range:
        match node:
            case ir.Local(name):
                if name not in facts:
                    raise SpecError(f"{self.line}: {name} may have no value here")
                return facts[name]
            case ir.Binary(op, left, right):
                a, b = self.value(left, facts), self.value(right, facts)
                if op in ("<<", ">>"):
                    self.demand(b, Range(0, 31), "a shift count")
                if op == "^" and left == ir.Binary(">>", right, ir.Const(31)):
                    return Range(0, max(b.high, ~b.low))
                product = combine(op, a, b)
                return (
                    Range(max(product.low, 0), product.high)
                    if op == "*" and left == right
                    else product
                )
            case ir.Load(buffer, None):
                return facts.get(buffer, buffer.range)
            case ir.Load(buffer, ir.Expr() as index):
                span = self.index(buffer, index, facts)
                if buffer.place != "flash" or buffer.memory is None or span.high - span.low > 255:
                    return buffer.range
                values = buffer.memory.values[span.low : span.high + 1]
                return Range(min(values), max(values))
            case ir.Abs(value):
                a = self.value(value, facts)
                return Range(max(0, a.low, -a.high), max(a.high, -a.low))
            case ir.Bounded(value, bound):
                if overlap := narrow(self.value(value, facts), "==", bound):
                    return overlap
                raise SpecError(f"{self.line}: a value is never within its bound, {bound}")
            case ir.Select(condition, then, otherwise):
                sides = zip((then, otherwise), self.split(condition, facts), strict=True)
                results = [self.value(side, known) for side, known in sides if known is not None]
                return results[0] | results[-1]
            case ir.Call():
                if result := self.call(node, facts):
                    return result
                raise SpecError(f"{self.line}: {node.function.name} returns nothing")
        return node.range
