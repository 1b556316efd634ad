"""The IMF's PortWatch, which estimates traffic from ships' signals."""

from collections import defaultdict
from datetime import date
from statistics import fmean

from gateway.formats.charts import sparkline
from traderhub.sources.mapping.numbers import newest, number
from traderhub.sources.mapping.series import TREND_WIDTH, day_of, wide
from traderhub.sources.route import Answer, Record

MAIN_CHOKEPOINTS = (
    "suez_canal", "panama_canal", "strait_of_hormuz", "bab_el-mandeb_strait", "malacca_strait", "bosporus_strait",
    "cape_of_good_hope", "gibraltar_strait", "dover_strait", "taiwan_strait",
)  # fmt: skip
CHOKEPOINTS = (
    *MAIN_CHOKEPOINTS, "oresund_strait", "korea_strait", "tsugaru_strait", "luzon_strait", "lombok_strait",
    "ombai_strait", "bohai_strait", "torres_strait", "sunda_strait", "makassar_strait", "magellan_strait",
    "yucatan_channel", "windward_passage", "mona_passage",
)  # fmt: skip
WEEK, USUAL_DAYS, FEWEST_USUAL_DAYS = 7, 364, 180
_TONNES = "tonnes"

_port = wide(
    {"port calls": "portcalls", "imports": ("imports", _TONNES), "exports": ("exports", _TONNES)}, "ships", 1, 0
)
_chokepoint = wide(
    {"all ships": "vessels_total", "tankers": "vessels_tanker", "container ships": "vessels_container"}
    | {"dry bulk ships": "vessels_dry_bulk", "cargo": ("capacity_total", _TONNES)},
    "ships",
    1,
    0,
)


def port(answer: Answer) -> Record:
    return {
        **_port(answer),
        "note": f"{answer.rows[0]['port_name']}, by day. Tonnes are estimated from ships' draught.",
    }


def chokepoint(answer: Answer) -> Record:
    return {**_chokepoint(answer), "note": f"{answer.rows[0]['chokepoint']}, by day. Tonnes are estimated."}


def traffic(answer: Answer) -> Record:
    """Each chokepoint's last week against the 52 weeks before it."""
    counts = defaultdict[str, dict[date, int]](dict)
    for row in answer.rows:
        counts[row["chokepoint"]][day_of(row)] = row["vessels_total"]
    rows = list[Record]()
    for name, by_day in counts.items():
        last = max(by_day)
        ages = {(last - day).days: ships for day, ships in by_day.items()}
        weeks = [
            [ages[age] for age in range(start, start + WEEK) if age in ages]
            for start in range(0, USUAL_DAYS + WEEK, WEEK)
        ]
        now, before = fmean(weeks[0]), [ships for week in weeks[1:] for ships in week]
        usual = fmean(before) if len(before) >= FEWEST_USUAL_DAYS else None
        rows.append(
            {
                "chokepoint": name,
                "week_to": last,
                "ships_a_day": number(now, 1, 1),
                "usual": number(usual, 1, 1),
                "change_percent": number(now / usual - 1, 100, 1) if usual else None,
                "trend": sparkline([fmean(week) for week in reversed(weeks) if week], TREND_WIDTH),
            }
        )
    rows.sort(key=lambda row: float(row["change_percent"] or 0))
    note = "Usual is the average of the 52 weeks before, so a disruption that has lasted a year looks usual."
    if lacking := len(MAIN_CHOKEPOINTS) - len(rows):
        note += f" PortWatch gave nothing for {lacking} of the {len(MAIN_CHOKEPOINTS)} chokepoints."
    return {"rows": rows, "as_of": newest(rows, "week_to"), "note": note}
