"""Input past each stated limit of size or nesting is refused, by a gateway that has 1.5 GB, within ten seconds."""

import resource
import subprocess
import time
from pathlib import Path

from benchmarks.harness import Figure, argv_of, scratch

MB, MEMORY, SECONDS = 1 << 20, 1500 << 20, 10
BARS = b"date,open,high,low,close\n"
IMPORT, REBALANCE = "alice market import --symbol X --file", "alice-uta position rebalance --account sim --file"
QUANT, CALC = "alice analysis quant --script", "alice think calc --expression"
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))

CASES = {  # the command, and the content of the file that it is given, if any
    "a bar file of 201 MB": (f"{IMPORT} x.csv", lambda: BARS + b"1" * 201 * MB),
    "a bar file of 5,000,001 rows": (f"{IMPORT} x.csv", lambda: BARS + b"2020-01-01,1,1,1,1\n" * 5_000_001),
    "a bar file that is one line of 150 MB": (f"{IMPORT} x.csv", lambda: b"1," * 75 * MB),
    "a bar file without end": (f"{IMPORT} /dev/zero", None),
    "100,000 target weights": (f"{REBALANCE} x.csv", lambda: b"symbol,weight\n" + b"A,1\n" * 100_000),
    "a feed of 21 MB": ("alice rss import --file x.xml", lambda: b"<rss>" + b"<a/>" * 6 * MB),
    "OPML nested 100,000 deep": ("alice rss import --file x.opml", lambda: b"<opml><body>" + b"<outline>" * 100_000),
    "OPML of entities that expand": (
        "alice rss import --file x.opml",
        lambda: f'<!DOCTYPE opml [<!ENTITY e0 "ha">{LAUGHS}]><opml><body><outline text="&e9;"/></body></opml>'.encode(),
    ),
    "news nested 100,000 deep": ("alice rss import --file x.jsonl", lambda: b'{"title":' * 100_000),
    "news of 101 MB": ("alice rss import --file x.jsonl", lambda: b'{"title":"a"}\n' * 8 * MB),
    "a document of 21 MB": ("alice-workspace inbox push --doc x.md", lambda: b"a" * 21 * MB),
    "a memory of 2 MB": ("alice brain remember --file x.md", lambda: b"a" * 2 * MB),
    "a backup that is no archive": ("alice restore --yes --file x.zip", lambda: b"PK" * 50 * MB),
    "a message of 100,000 characters": (f"alice-uta git commit --message {'a' * 100_000}", None),
    "a setting nested 50,000 deep": (f"alice config set --key chat.addresses --value {'[' * 50_000}", None),
    "a pattern of 2,000 characters": (f"alice rss grep --pattern {'a' * 2000}", None),
    "a pattern that multiplies": ("alice rss grep --pattern '((a{999}){999}){999}'", None),
    "a script nested 4,000 deep": (f"{QUANT} '{'(' * 4000}1{')' * 4000}'", None),
    "a script of 4,000 terms": (f"{QUANT} 1{'+1' * 4000}", None),
    "a tower of powers in a script": (f"{QUANT} 9**9**9**9", None),
    "a tower of powers in a sum": (f"{CALC} 9**9**9**9", None),
    "300 symbols to quote": (f"alice market quote --symbol {','.join(f'S{n}' for n in range(300))}", None),
}


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


def refusal_seconds(bench, line):
    start = time.perf_counter()
    done = subprocess.run(
        argv_of(line), env=bench.env, cwd=bench.folder, input=b"", capture_output=True, preexec_fn=cap_memory
    )
    assert done.returncode in (2, 3, 4), f"{line[:60]}: exit {done.returncode}: {done.stderr[:300]}"
    return time.perf_counter() - start


def measure():
    with scratch() as bench:
        for what, (line, content) in CASES.items():
            if content:
                Path(bench.folder, line.split()[-1]).write_bytes(content())
            yield Figure(f"refusing {what}", refusal_seconds(bench, line), SECONDS, " s")
