"""Write made-up patients for docs/case-clinical.md: development.csv and external.csv.

The grade of an illness follows from age, breathing rate, oxygen, urea and confusion. Sex, pulse
and sodium do not matter. No figure here is medical knowledge.
"""

import numpy as np
import pandas as pd

GRADES = ["mild", "moderate", "severe", "critical"]
GRADE_STARTS = [-np.inf, 0.8, 3.0, 4.6, np.inf]

random = np.random.default_rng(0)


def patients(rows, extra_risk=0.0):
    table = pd.DataFrame(
        {
            "age": random.normal(64, 14, rows).clip(18, 99).round().astype(int),
            "sex": random.choice(["female", "male"], rows),
            "breaths": random.normal(22, 5, rows).clip(10).round().astype(int),
            "oxygen": (100 - random.gamma(4, 1.5, rows)).round().astype(int),
            "urea": random.lognormal(1.8, 0.45, rows).round(1),
            "confused": np.where(random.random(rows) < 0.12, "yes", "no"),
            "pulse": random.normal(92, 15, rows).round().astype(int),
            "sodium": random.normal(138, 4, rows).round().astype(int),
        }
    )
    risk = (
        0.045 * (table["age"] - 64)
        + 0.13 * (table["breaths"] - 22)
        - 0.25 * (table["oxygen"] - 94)
        + 1.2 * (np.log(table["urea"]) - 1.8)
        + 1.1 * (table["confused"] == "yes")
    )
    illness = risk + extra_risk + random.logistic(size=rows)
    table["grade"] = pd.cut(illness, GRADE_STARTS, labels=GRADES)
    table["urea"] = table["urea"].mask(random.random(rows) < 0.08)
    return table


patients(2000).to_csv("development.csv", index=False)

# Something for `automl evaluate` to find: patients in the south fare worse than their signs say.
external = pd.concat(
    [
        patients(1000).assign(hospital="north"),
        patients(1000, extra_risk=0.9).assign(hospital="south"),
    ]
)
external["bedside_score"] = (
    (external["age"] >= 65).astype(int)
    + (external["breaths"] >= 30)
    + (external["urea"] > 7)
    + (external["confused"] == "yes")
)
external.to_csv("external.csv", index=False)
