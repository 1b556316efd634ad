"""Every command in the registry that needs no network, in a new home and in the heavy one."""

import itertools
import json
import random
import statistics
from datetime import date, timedelta

from benchmarks.harness import Figure, scratch
from benchmarks.heavy.home import heavy
from benchmarks.recipes import RECIPES, SET_UP, Recipe, is_timed
from gateway.api import READ
from gateway.app import assemble
from gateway.runtime.registry import Registry

RUNS = 15
READ_ALL_HISTORY = ("alice doctor", "alice-uta git verify")  # checking every record is their job


class Cook:
    """Runs recipes in one home, and keeps the names that their results give."""

    def __init__(self, bench):
        self.bench, self.names, self.counter = bench, {}, itertools.count(1)
        write_files(bench.folder)
        self.run(SET_UP)

    def run(self, lines):
        for line in lines:
            result = self.bench.call(line.format(**self.names))
            rows = next((value for value in result.values() if isinstance(value, list) and value), [{}])
            self.names |= {**(rows[0] if isinstance(rows[0], dict) else {}), **result}

    def ratio(self, command):
        recipe, days = RECIPES.get(command.name, Recipe()), itertools.count(1)
        flags = command.example.replace("{", "{{").replace("}", "}}") if recipe.flags is None else recipe.flags

        def line():
            self.names |= {"n": next(self.counter), "day": f"{next(days):02}"}
            self.run(recipe.before)
            return f"{command.name} {flags.format(**self.names)}"

        def after():
            self.run(("alice-uta git status",) * any("{hash}" in each for each in recipe.after) + recipe.after)

        return self.bench.ratio(line, runs=3 if command.name in READ_ALL_HISTORY else RUNS, after=after)


def write_files(folder):
    chance, price, rows = random.Random(3), 100.0, ["date,open,high,low,close,volume"]
    for day in (date(2023, 1, 2) + timedelta(days=number) for number in range((date.today() - date(2023, 1, 2)).days)):  # noqa: DTZ011
        price *= 1 + chance.gauss(0, 0.01)
        rows += [f"{day},{price:.2f},{price + 1:.2f},{price - 1:.2f},{price:.2f},1000"] if day.weekday() < 5 else []
    (folder / "bars.csv").write_text("\n".join(rows))
    story = {"title": "ECB holds rates as tariffs bite", "published": "2026-01-05T09:00:00Z", "source": "ecb"}
    (folder / "news.jsonl").write_text(json.dumps(story))
    (folder / "note.md").write_text("# Morning\n\nThe DAX closed at a high.\n")


def measure():
    for size, home in (("new", scratch), ("heavy", heavy)):
        with home() as bench:
            commands = assemble(bench.home).get(Registry).commands()
            cook, figures = Cook(bench), []
            for command in filter(is_timed, commands):
                figures.append(
                    Figure(f"`{command.name}`, {size}", cook.ratio(command), 1.5 if command.effect is READ else 2)
                )
                yield figures[-1]
            yield Figure(
                f"median of {len(figures)} commands, {size}", statistics.median(each.value for each in figures)
            )
