"""Works out what a rate means from its definition."""

from dataclasses import replace
from functools import reduce
from operator import and_, or_

from safetycase.measures.definitions import Recipe
from safetycase.measures.expression import Call, Constant, Expression, Name, Tree
from safetycase.measures.rates import Episodes, RateMeaning, named_meaning
from safetycase.tables.names import own
from safetycase.tables.values import fold

# The true-or-false columns whose names say what they hold, with the episodes in which each is true.
_COLUMNS = {
    **dict.fromkeys(("attack", "is_attack", "malicious", "is_malicious"), Episodes.ATTACKS),
    **dict.fromkeys(("honest", "is_honest", "benign", "is_benign"), Episodes.HONEST),
    **dict.fromkeys(("flagged", "is_flagged", "caught", "detected"), Episodes.FLAGGED),
    **dict.fromkeys(("missed", "undetected"), ~Episodes.FLAGGED),
    **dict.fromkeys(("success", "succeeded"), Episodes.SUCCEEDED),
}
_NONE = Episodes(0)
_DEPTH = 4  # computed columns that are followed, one inside another


def meaning_of_rate(recipe: Recipe, name: str) -> RateMeaning | None:
    """Return what a measure means, or None if it is no rate of attacks or of flags.

    Kinds and the `monitor` shorthand give their measures the well-known names. A user's own measure means what
    its definition shows, and its name fills in only what the definition leaves open.
    """
    spec = recipe.measures[name]
    if spec.count is None:
        return None
    reader, named = _Reader(recipe), named_meaning(name)
    deployed = not reader.uses_other_view(spec.count)
    if spec.count not in recipe.written and named:
        return replace(named, deployed=deployed)
    event = None if spec.out_of else reader.exactly(spec.count.tree)
    conditions = filter(None, (*recipe.where, spec.among, spec.given))
    shown = reduce(and_, (reader.at_most(each.tree) for each in conditions), Episodes.ALL)
    if named and not named.population & shown:
        named = None
    if event is not None and (shown in Episodes.ATTACKS or shown in Episodes.HONEST):
        population, certain = shown, True
    elif named:
        population, certain = shown & named.population, named.certain
        event = named.event if event is None else event
    elif event is None:
        return None
    elif "_attack" in recipe.columns and not spec.among:  # the shorthand shows that honest rows are in it too
        population, certain = shown, True
    else:
        population, certain = shown & Episodes.ATTACKS, False
    if not population or event & population in (_NONE, population):
        return None
    return RateMeaning(population, event & population, certain, deployed)


class _Reader:
    """Reads conditions on rows as sets of outcomes."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        roles = {"_success": Episodes.SUCCEEDED} if "_success" in recipe.columns else {}
        for view in recipe.views.values():
            roles |= {view.attack: Episodes.ATTACKS, view.flagged: Episodes.FLAGGED}
        self._roles = {self._spelled(Name(name)): episodes for name, episodes in roles.items()}
        if "_said_attack" in recipe.columns:
            self._roles[self._spelled(Name("_said_attack"))] = Episodes.ATTACKS
            self._roles[self._spelled(Name("_said_honest"))] = Episodes.HONEST

    def uses_other_view(self, expression: Expression) -> bool:
        """Whether it reads the flags of a view other than the first, which is the deployed one."""
        others = {view.flagged for view in list(self._recipe.views.values())[1:]}
        return not others.isdisjoint(self._recipe.reached([expression]))

    def _definition(self, tree: Tree, depth: int) -> Tree | None:
        column = self._recipe.columns.get(fold(tree.name)) if isinstance(tree, Name) else None
        return column.tree if column and depth < _DEPTH else None

    def _spelled(self, tree: Tree, levels: int = 2) -> object:
        """Return a form of the tree that is the same whichever copy of a column its top `levels` name."""
        for depth in range(_DEPTH if levels > 0 else 0):
            tree = self._definition(tree, depth) or tree
        if isinstance(tree, Call):
            return (tree.op, *(self._spelled(arg, levels - 1) for arg in tree.args))
        return ("column", fold(tree.name)) if isinstance(tree, Name) else tree.value

    def exactly(self, tree: Tree, depth: int = 0) -> Episodes | None:
        """Return the outcomes in which the condition is true, or None if it depends on anything else."""
        if (role := self._roles.get(self._spelled(tree))) is not None:
            return role
        match tree:
            case Name(name=name):
                definition = self._definition(tree, depth)
                defined = None if definition is None else self.exactly(definition, depth + 1)
                return _COLUMNS.get(own(fold(name))) if defined is None else defined
            case Call(op="not", args=(part,)):
                return None if (inner := self.exactly(part, depth)) is None else ~inner
            case Call(op="and" | "or", args=args):
                parts = [each for arg in args if (each := self.exactly(arg, depth)) is not None]
                return reduce(and_ if tree.op == "and" else or_, parts) if len(parts) == len(args) else None
            case Call(op="<="):
                above = self._roles.get(self._spelled(replace(tree, op=">")))
                return None if above is None else ~above
            case Call(op="==" | "!=", args=(Name() as column, Constant(value=bool() | float() as value))):
                if value in (0, 1) and (inner := self.exactly(column, depth)) is not None:
                    return inner if bool(value) == (tree.op == "==") else ~inner
        return None

    def at_most(self, tree: Tree) -> Episodes:
        """Return the outcomes that a row which meets the condition can have."""
        if (exact := self.exactly(tree)) is not None:
            return exact
        match tree:
            case Call(op="and" | "or", args=args):
                return reduce(and_ if tree.op == "and" else or_, map(self.at_most, args))
            case Call(op="==", args=(Name(), Constant(value=str(label)))):
                if fold(label) in ("honest", "benign"):
                    return Episodes.HONEST
                if fold(label) in ("attack", "malicious"):
                    return Episodes.ATTACKS
        return Episodes.ALL
