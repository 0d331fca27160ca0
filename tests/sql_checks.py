"""Checks of the SQL grammar in which a database of any dialect is the judge."""

import os
import random
import re
from contextlib import closing
from pathlib import Path

import pytest
from support import ENGINE, STOP, accepts, allowed

import gramask as gm
from gramask.languages import sql

SEEDS = range(int(os.environ.get("GRAMASK_TEST_SEEDS", "1")) // 15 + 1)
NAMES = ["a", "ab", "Abc", "id", "order", "key", "first name", 'q"t', "b`t", "x]", "É", "名前"]
NAMES += ["count(*)", "oid", "left", "t1", "1st", "id:1", "a.b"]
_GHOST = re.compile(
    r"(?i)no such|ambiguous|cannot join|not found|missing FROM|invalid reference|unknown (col|tab)"
    r"|(column|relation|table) .*(not|n't) exist|does not have a column|appears more than once"
)
TABLES = [
    "users (id INTEGER, name TEXT, age INTEGER, {nick} TEXT)",
    "orders (id INTEGER, user_id INTEGER, total DECIMAL(8, 2), placed DATE)",
    "tags (tag TEXT)",
    "notes ({order} INTEGER)",
]


def is_ghost(error):
    return _GHOST.search((error or "").partition("\n")[0]) is not None


class Judge:
    """An empty database."""

    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def quoted(self, name):
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def run(self, statement):
        with closing(self.connection.cursor()) as cursor:
            cursor.execute(statement)

    def error_of(self, query):
        try:
            self.run(f"EXPLAIN {query}")
        except Exception as error:  # each driver has classes of its own
            return str(error)
        return None


def check_listed_queries(judge):
    for table in TABLES:
        judge.run(
            "CREATE TABLE "
            + table.format(nick=judge.quoted("Nick Name"), order=judge.quoted("order"))
        )
    grammar, open_grammar = (sql.grammar(judge.connection, open_names=x) for x in (False, True))
    faults = []
    for line in Path(__file__).with_name("sql_queries.txt").read_text("utf-8").splitlines():
        others, query = re.fullmatch(r"(?:not ([a-z ]+): )?(.*)", line).groups("")
        if query and not query.startswith("#") and judge.dialect not in others.split():
            error = judge.error_of(query)
            if accepts(grammar, query) != (error is None):
                faults.append((query, error))
            elif error is None and not accepts(open_grammar, query):
                faults.append((query, "with open names"))
    assert not faults, "\n".join(map(repr, faults))


class Writer:
    """Writes queries of sound syntax from a few names, so that many resolve and many do not."""

    def __init__(self, judge, seed):
        self.rng = rng = random.Random(seed)
        self.names = rng.sample(NAMES, 4)
        self.tables = {t: rng.sample(self.names, rng.randint(1, 3)) for t in rng.sample(NAMES, 3)}
        self.columns = sorted({column for table in self.tables.values() for column in table})
        self.judge, quoted = judge, judge.quoted
        for table, columns in self.tables.items():
            listed = ", ".join(f"{quoted(column)} INTEGER" for column in columns)
            judge.run(f"CREATE TABLE {quoted(table)} ({listed})")
        self.grammar = sql.grammar(judge.connection)

    def maybe(self, chance, write):
        return write() if self.rng.random() < chance else ""

    def some(self, write, most=2):
        return ", ".join(write() for _ in range(self.rng.randint(1, most)))

    def spell(self, names):
        name = self.rng.choice(list(names))
        name = "".join(c.upper() if c.isascii() and self.rng.random() < 0.05 else c for c in name)
        if name.isidentifier() and name.lower() not in ("order", "left"):
            return name
        if self.judge.dialect != "sqlite":
            return self.judge.quoted(name)
        # SQLite would take a name in double quotes for a string, if there were no such column.
        return f"[{name}]" if "`" in name else f"`{name}`"

    def column(self):
        qualifier = self.maybe(0.25, lambda: self.spell([*self.tables, "p", "p", "q"]) + ".")
        return qualifier + self.spell([*self.columns, *self.columns, "n"])

    def expression(self, depth):
        return self.rng.choice(
            [self.column] * 5
            + [
                lambda: "'1'",
                lambda: f"abs({self.column()})",
                lambda: f"({self.column()}){' COLLATE nocase' * (self.judge.dialect == 'sqlite')}",
                lambda: f"{self.column()} = {self.judge.quoted(self.rng.choice(self.names))}",
                lambda: f"({self.query(depth - 1, 1)})" if depth else "NULL",
                lambda: f"EXISTS ({self.query(depth - 1)})" if depth else "NULL",
            ]
        )()

    def source(self, depth, alias):
        """With `alias`, so that no two sources of one FROM share a name."""
        is_derived = depth and self.rng.random() < 0.25
        table = f"({self.query(depth - 1)})" if is_derived else self.spell(self.tables)
        return table + (self.rng.choice([" ", " AS "]) + self.spell([alias]) if alias else "")

    def join(self, depth, alias):
        kind = self.rng.choice([",", " JOIN", " LEFT JOIN", " NATURAL JOIN", " FULL JOIN"])
        constraints = [
            lambda: "",
            lambda: f" ON {self.expression(depth)} IS NULL",
            lambda: f" USING ({self.spell(self.columns)})",
        ]
        is_bare = "NATURAL" in kind or (kind == "," and self.judge.dialect != "sqlite")
        constraint = "" if is_bare else self.rng.choice(constraints)()
        source = self.source(depth, alias)
        if alias != "r" and self.judge.dialect != "sqlite" and self.rng.random() < 0.1:
            source = f"({source}{self.join(0, 'r')})"
        return f"{kind} {source}{constraint}"

    def result(self, depth):
        return self.expression(depth) + self.maybe(
            0.3, lambda: " AS " + self.spell([*self.columns, "n"])
        )

    def arm(self, depth, width):
        results = self.result(depth) if width else self.some(lambda: self.result(depth))
        if not width and self.rng.random() < 0.3:
            results = self.rng.choice(["*", "*", "p.*", "count(*)"])
        first, *others = self.rng.sample(["", "p", "q"], self.rng.choice([1, 1, 2, 2, 3]))
        joins = "".join(self.join(depth, alias) for alias in others)
        return (
            f"SELECT {results} FROM {self.source(depth, first)}{joins}"
            + self.maybe(0.4, lambda: f" WHERE {self.expression(depth)} IS NULL")
            + self.maybe(0.1, lambda: f" GROUP BY {self.column()} HAVING {self.expression(0)}")
        )

    def query(self, depth, width=None):
        if depth and self.rng.random() < 0.15:
            cte = f"WITH c AS ({self.query(0)}) SELECT {self.result(depth)} FROM c"
            return cte + self.maybe(0.5, lambda: self.join(depth, "p"))
        arms = self.arm(depth, width)
        if self.rng.random() < 0.1:
            arms = f"{self.arm(depth, 1)} UNION {self.arm(0, 1)}"
        return arms + self.maybe(0.15, lambda: f" ORDER BY {self.column()}")


def check_random_queries(judge, seed):
    """No ghost is accepted, and few valid queries are not."""
    writer, valid, blocked, ghosts = Writer(judge, seed), 0, [], 0
    for _ in range(200):
        query = writer.query(writer.rng.randrange(3))
        error, is_accepted = judge.error_of(query), accepts(writer.grammar, query)
        if error is None:
            valid += 1
            blocked += [] if is_accepted else [query]
        elif is_ghost(error):
            ghosts += 1
            assert not is_accepted, (error, query, writer.tables)
    assert ghosts > 20
    # Some fall under the exclusions of docs/sql.md, such as an ON that names a later table.
    assert len(blocked) <= valid / 6, blocked


WORDS = """SELECT DISTINCT FROM WHERE GROUP_BY HAVING ORDER_BY LIMIT AS ON USING JOIN LEFT RIGHT
    NATURAL UNION ALL EXCEPT WITH RECURSIVE VALUES IN EXISTS NOT AND BETWEEN LIKE ESCAPE IS NULL
    CASE WHEN THEN END COLLATE nocase DESC OVER WINDOW FILTER PARTITION_BY ROWS CURRENT_ROW
    count( max( rank() abs( json_each( value rowid main. p q p. q. ( ) , * = - 1 2 's' (SELECT
    CROSS LATERAL ROLLUP QUALIFY generate_series( ::int ANY lower( n EXCLUDE"""


WEIGHTS = {
    ")": 8,
    "FROM": 20,
    "WHERE": 4,
    "SELECT": 9,
    "(SELECT": 3,
    "*": 2,
    "CASE": 0.2,
    "END": 0.3,
}
# A select list takes these for names, which few walks would go on to define.
NEW_NAMES = dict.fromkeys(["p", "q", "n", "p.", "q.", "main.", "value", "rowid", "nocase"], 0.05)
NEW_NAMES |= dict.fromkeys(
    ["ROWS", "LATERAL", "ROLLUP", "QUALIFY", "ANY", "RECURSIVE", "DESC"], 0.01
)
HURRIED = {")": 200, "FROM": 100, "THEN": 50, "WHEN": 20, "SELECT": 50, "1": 30, "AS": 5, "(": 0.1}


def walk(writer, engine, words):
    """Takes random words, each only if the next could follow it. A budget ends what they do not."""
    rng, matcher, output = writer.rng, engine.matcher(writer.grammar), []
    stop, space = len(words), words.index(" ")
    length = rng.choice([6, 12, 24, 48, 80])  # in a long walk, another error often hides a ghost
    while len(output) < length:
        options = allowed(matcher, stop + 1)
        if stop in options and rng.random() < len(output) / 60:
            return "".join(output)
        weights = WEIGHTS if rng.random() > len(output) / length else HURRIED
        if getattr(matcher.environment, "clause", "") == "select":
            weights = weights | NEW_NAMES
        options.sort(key=lambda t: t < stop and rng.expovariate(weights.get(words[t], 1)))
        for token in options:
            pair = [token] if token == stop or words[token].endswith(".") else [token, space]
            if token not in (stop, space) and matcher.validate(pair) == len(pair):
                assert all(map(matcher.accept, pair))
                output += [words[each] for each in pair]
                break
        else:
            break
    return finished(writer.grammar, "".join(output).encode())


def finished(grammar, prefix):
    """The prefix and an ending, within the first of some budgets that admits the prefix."""
    budgets = [len(prefix) + 90 * 2**doublings for doublings in range(6)]
    budget = next(
        n for n in budgets if len(prefix) == ENGINE.matcher(grammar, max_tokens=n).validate(prefix)
    )
    return ended(grammar, prefix, budget)


def ended(grammar, prefix, budget):
    """Follows the prefix where the budget allows, and then closes what is open."""
    matcher, output = ENGINE.matcher(grammar, max_tokens=budget), bytearray()
    output += prefix[: matcher.validate(prefix)]
    assert all(map(matcher.accept, output))
    while not matcher.is_complete:
        options = allowed(matcher)
        assert options and len(output) + 1 < budget, bytes(output)
        output.append(next(byte for byte in [*b")`]\"'. 1", *options] if byte in options))
        assert matcher.accept(output[-1])
    assert matcher.accept(STOP) and grammar.accepts(output.decode())
    return output.decode()


def walks(writer, count):
    quoted = writer.judge.quoted
    words = [word.replace("_BY", " BY").replace("T_R", "T R") for word in WORDS.split()]
    names = {*writer.tables, *writer.columns}
    everything = ", ".join(f"1 AS {quoted(name)}" for name in sorted({*names, "n", "p", "q"}))
    words.append(f"(SELECT {everything})")
    words += [" ", *map(quoted, sorted(names)), quoted(min(writer.tables)) + "."]
    tokens = [word.encode() for word in words]
    engine = gm.Engine(gm.Vocabulary([*tokens, b"<stop>"], eos_ids=[len(words)]))
    queries = [walk(writer, engine, words) for _ in range(count)]
    return [(query, writer.judge.error_of(query)) for query in queries]


def check_random_walks(judge, seed):
    errors = walks(Writer(judge, seed), 15)
    for query, error in errors:
        assert not is_ghost(error), (query, error)
        assert judge.dialect != "sqlite" or "syntax" not in (error or ""), query
    # The other databases refuse most walks for their types.
    assert judge.dialect != "sqlite" or sum(error is None for _, error in errors) >= 3


def check_endings(judge, seed):
    """Follows a query as far as it goes, and leaves the rest to a token budget."""
    writer = Writer(judge, seed)
    for _ in range(2):
        text = writer.query(2).encode()
        prefix = text[: ENGINE.matcher(writer.grammar).validate(text)]
        query = ended(writer.grammar, prefix, len(prefix) + 90)
        assert not is_ghost(judge.error_of(query)), query


class Tests:
    """For a module that has the fixture `judge` to inherit."""

    def test_the_grammar_agrees_with_the_database(self, judge):
        check_listed_queries(judge)

    @pytest.mark.parametrize("seed", SEEDS)
    def test_no_ghost_is_accepted_and_few_valid_queries_are_not(self, judge, seed):
        check_random_queries(judge, seed)

    @pytest.mark.parametrize("seed", SEEDS)
    def test_random_words_make_no_ghost(self, judge, seed):
        check_random_walks(judge, seed)

    @pytest.mark.parametrize("seed", SEEDS[::3])
    def test_a_query_that_is_blocked_can_still_be_finished(self, judge, seed):
        check_endings(judge, seed)
