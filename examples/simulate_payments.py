"""Write made-up card payments for docs/case-fraud.md: history.csv and may.csv.

Each card has its own usual amount. A thief makes a few larger payments within hours, mostly
online, so a fraud stands out from its card's past more than from the other rows.
"""

import numpy as np
import pandas as pd

CARDS, HONEST_PAYMENTS, THEFTS = 300, 12_000, 100
START, MAY, END = pd.to_datetime(["2025-01-01", "2025-05-01", "2025-06-01"])
SHOPS = ["groceries", "fuel", "restaurants", "clothes", "electronics", "travel"]

random = np.random.default_rng(0)
usual_amount = random.lognormal(3.3, 0.8, CARDS)


def payments(card, day, size, online, shops, fraud):
    """`size` multiplies the card's usual amount; `online` and `shops` are probabilities."""
    rows = len(card)
    return pd.DataFrame(
        {
            "time": (START + pd.to_timedelta(day, unit="D")).round("s"),
            "card": [f"C{number:03}" for number in card],
            "amount": (size * usual_amount[card] * random.lognormal(0, 0.6, rows)).round(2),
            "shop": random.choice(SHOPS, rows, p=shops),
            "channel": np.where(random.random(rows) < online, "online", "chip"),
            "outcome": "fraud" if fraud else "ok",
        }
    )


days = (END - START).days
honest = payments(
    card=random.integers(CARDS, size=HONEST_PAYMENTS),
    day=random.uniform(0, days, HONEST_PAYMENTS),
    size=1,
    online=0.25,
    shops=[0.35, 0.15, 0.2, 0.15, 0.1, 0.05],
    fraud=False,
)
theft = np.repeat(np.arange(THEFTS), random.integers(2, 6, THEFTS))
stolen = payments(
    card=random.integers(CARDS, size=THEFTS)[theft],
    day=random.uniform(0, days - 1, THEFTS)[theft] + random.uniform(0, 0.3, len(theft)),
    size=2.5,
    online=0.7,
    shops=[0.1, 0.1, 0.1, 0.2, 0.3, 0.2],
    fraud=True,
)
table = pd.concat([honest, stolen]).sort_values("time")
table.insert(0, "payment", [f"P{number:05}" for number in range(len(table))])

# Something for `automl drift` to find: in May, phones replace a third of the chip payments.
in_may = table["time"] >= MAY
by_phone = in_may & (table["channel"] == "chip") & (random.random(len(table)) < 1 / 3)
table["channel"] = table["channel"].mask(by_phone, "phone")

table[~in_may].to_csv("history.csv", index=False)
table[in_may].to_csv("may.csv", index=False)
