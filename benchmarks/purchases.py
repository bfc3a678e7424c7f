"""Synthetic hospital purchase records, with errors planted in known columns.

No record is real. Every planted value is one that correct records also hold, so an error shows only
in combination: the price, quantity, unit or department does not suit the item.
"""

import numpy as np
import pandas as pd

TARGET = "status"
PLANTED = "planted"
WRONG_SHARE = 0.04

_ITEMS, _MONTHS = 24, 12
_UNITS = np.array(["piece", "box", "pack", "bottle"])
_DEPARTMENTS = np.array(["surgery", "cardiology", "paediatrics", "oncology", "emergency", "lab"])
# How many times larger or smaller than its item's usual value a planted number is, at the least.
_SLIP = 4


def make_purchases(rows: int, seed: int) -> pd.DataFrame:
    """Records in order of `month`. All seeds share one catalogue, so one can test another's model.

    `TARGET` is "ok" or "wrong". `PLANTED` names a wrong record's faulty column and is empty for
    the others: it is the answer, so drop it before training.
    """
    catalogue = np.random.default_rng(0)
    usual_price = catalogue.permutation(np.geomspace(2, 2000, _ITEMS))
    usual_quantity = catalogue.permutation(np.geomspace(4, 600, _ITEMS))
    usual_unit = catalogue.integers(len(_UNITS), size=_ITEMS)
    first_department = catalogue.integers(len(_DEPARTMENTS), size=_ITEMS)

    rng = np.random.default_rng([seed, 1])
    item = rng.integers(_ITEMS, size=rows)
    month = np.sort(rng.integers(_MONTHS, size=rows))
    faults = ["unit_price", "quantity", "unit", "department"]
    chosen = rng.choice(faults, rows, p=[0.4, 0.3, 0.15, 0.15])
    planted = np.where(rng.random(rows) < WRONG_SHARE, chosen, "")

    def usual(values: np.ndarray, column: str) -> np.ndarray:
        """Each row's own item's value or, where the error is planted, a far-off item's."""
        far = np.abs(np.log(values[:, None] / values)) >= np.log(_SLIP)
        other = (rng.random((rows, _ITEMS)) * far[item]).argmax(axis=1)
        return values[np.where(planted == column, other, item)]

    price = usual(usual_price, "unit_price") * 1.01**month * rng.lognormal(0, 0.1, rows)
    quantity = usual(usual_quantity, "quantity") * rng.lognormal(0, 0.25, rows)
    unit = usual_unit[item] + (planted == "unit") * rng.integers(1, len(_UNITS), rows)
    # Two neighbouring departments use each item.
    department = first_department[item] + np.where(
        planted == "department", rng.integers(2, len(_DEPARTMENTS), rows), rng.integers(0, 2, rows)
    )
    return pd.DataFrame(
        {
            "month": np.array([f"2025-{number + 1:02d}" for number in range(_MONTHS)])[month],
            "department": _DEPARTMENTS[department % len(_DEPARTMENTS)],
            "item": np.array([f"item {number + 1:02d}" for number in range(_ITEMS)])[item],
            "supplier": rng.choice([f"supplier {letter}" for letter in "ABCDEFGH"], rows),
            "unit": _UNITS[unit % len(_UNITS)],
            "quantity": quantity.round().clip(1).astype(int),
            "unit_price": price.round(2),
            "delivery_days": 1 + rng.poisson(6, rows),
            "urgent": rng.choice(["no", "yes"], rows, p=[0.85, 0.15]),
            TARGET: np.where(planted == "", "ok", "wrong"),
            PLANTED: planted,
        }
    )
