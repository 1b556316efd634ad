"""1,000,000 made-up items over five years, from 40 sources, one in twenty in Chinese.

Words are drawn as in real text (Zipf's law, over 200,000 of them), and the commonest are those of market news.
"""

import random
from datetime import UTC, datetime, timedelta

from alice_cli.news.archive import Archive
from alice_cli.news.item import Story
from gateway.app import assemble

COMMON = """the of to and in a for on that with as said by at from its is was has will after market percent year
shares stocks bank rate prices investors billion quarter growth company trading inflation higher lower week
central dollar oil earnings fed rose fell bond yields cut policy data economy revenue profit forecast demand
expected rising falling analysts outlook china europe tariffs supply chain crypto bitcoin gold futures index
treasury hike jobs report guidance merger lending spending housing slowing recession sanctions exports chips
copper dividend buyback default upgrade downgrade lawsuit regulator stimulus deficit payrolls""".split()  # noqa: SIM905
PHRASES = ["rate cut", "rate hike", "central bank", "supply chain", "bond yields", "profit warning", "of the"]
CHINESE = ["央行", "降息", "通胀", "股市", "上涨", "下跌", "美联储", "人民币", "市场", "预期", "经济", "增长"]
SYMBOLS = ["AAPL", "NVDA", "MSFT", "SPY", "TSLA", *(f"S{number}" for number in range(40))]
SYLLABLES = [start + vowel + end for start in "bcdfghklmnprstvw" for vowel in "aeiou" for end in ("", "n", "r", "l")]


def stories(count, seed=1):
    chance = random.Random(seed)
    rare = ["".join(chance.choices(SYLLABLES, k=chance.randint(2, 4))) for _ in range(200_000)]
    for place in range(0, len(rare), 20):
        rare[place] = chance.choice(["{:.1f}%", "${:.2f}", "{:.0f}"]).format(chance.uniform(0, 2100))
    words = [*COMMON, *PHRASES, *rare]
    english = chance.choices(words, [1 / rank for rank in range(2, len(words) + 2)], k=2_000_000)
    english = [word + chance.choice(",.") if chance.random() < 0.1 else word for word in english]
    signs = [*CHINESE, "，", *map(chr, range(0x4E00, 0x4E00 + 3000))]
    chinese = chance.choices(signs, [1 / rank for rank in range(5, len(signs) + 5)], k=1_000_000)
    end = datetime.now(UTC) - timedelta(hours=1)

    def passage(pool, length):
        starts = (chance.randrange(len(pool) - length) for _ in range(2))
        run = [word for start in starts for word in pool[start : start + length // 2]]
        return "".join(run) if pool is chinese else " ".join(run).capitalize()

    for number in range(1, count + 1):
        pool = chinese if number % 20 == 0 else english
        yield Story(
            title=passage(pool, chance.randint(8, 14)),
            text=passage(pool, chance.randint(20, 60)),
            source=f"wire-{number % 40}",
            url=f"https://news.example/{number % 40}/{number}",
            published=end - timedelta(days=5 * 365) * (1 - number / count),
            symbols=(chance.choice(SYMBOLS),) if number % 7 == 0 else (),
        )


def fill(home, items=1_000_000):
    """Call it before the home's gateway has touched the news."""
    services = assemble(home)
    services.get(Archive).add(stories(items))
    services.close()
