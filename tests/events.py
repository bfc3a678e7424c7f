"""Small tables of events, whose signal lies where each test wants it."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")
HISTORY = {"order": "when", "gap": "2d", "entity": ["card", "shop"]}


def payments(rows=4000, days=120, seed=0):
    """Fraud strikes a shop for 20 days, or is six times what its card usually pays."""
    rng = np.random.default_rng(seed)
    day = np.sort(rng.uniform(0, days, rows))
    card, shop = rng.integers(0, 150, rows), rng.integers(0, 60, rows)
    stolen = rng.random(rows) < 0.03
    amount = np.exp(rng.normal(3, 1.2, 150))[card] * rng.uniform(0.8, 1.2, rows) * (1 + 5 * stolen)
    struck = rng.uniform(-20, 2.5 * days, 60)[shop]
    return pd.DataFrame(
        {
            "when": START + pd.to_timedelta((day * 1440).astype(int), "min"),
            "card": 1000 + card,
            "shop": [f"s{each}" for each in shop],
            "amount": amount.round(2),
            "channel": rng.choice(["web", "till", "phone"], rows, p=[0.3, 0.6, 0.1]),
            "label": np.where(stolen | ((day > struck) & (day < struck + 20)), "fraud", "ok"),
        }
    )
