"""Tables to distil, and calling an exported graph as a user would."""

import numpy as np
import onnxruntime
import pandas as pd

QUICK = {"grid": True, "samplers": ["none"], "folds": 2, "n_jobs": 1, "debug": True}
# With no time at all a student gets the shortest lesson, however busy the machine is.
AT_ONCE = 0.001


def orders(rows, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "price": np.exp(rng.normal(size=rows)).round(2),
            "budget": np.exp(rng.normal(size=rows)).round(2),
            "age": np.where(rng.random(rows) < 0.1, -1, rng.integers(18, 90, rows)),
            "shop": rng.choice([f"Shop {letter}" for letter in "ABCDEFGHÉ"], rows),
            "label": rng.choice(["red", "green", "blue"], rows),  # As an output is named.
            "abroad": rng.random(rows) < 0.3,
            "placed": pd.to_datetime(rng.integers(-3e8, 17e8, rows), unit="s"),
        }
    )
    risk = np.log(table["price"] / table["budget"]) + table["abroad"] + rng.normal(0, 0.4, rows)
    risk += 1.5 * (table["shop"].isin(["Shop A", "Shop É"]) ^ (table["label"] == "red"))
    risk += (table["placed"].dt.day_of_week > 4) + 0.1 * table["placed"].dt.month
    table.loc[rng.random(rows) < 0.05, ["budget", "shop"]] = None
    return table.assign(grade=np.array(["low", "mid", "high"])[np.digitize(risk, [2.5, 4])])


def run_graph(path, table):
    """The probabilities and the labels."""
    session, feed = onnxruntime.InferenceSession(path), {}
    for each in session.get_inputs():
        cells = table[each.name.removeprefix("input_")]
        if each.type == "tensor(string)":
            cells = cells.astype(object).fillna("").map(str).to_numpy(object)
        elif each.type == "tensor(double)":
            cells = (cells - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            cells = cells.to_numpy(np.float32)
        feed[each.name] = cells[:, None]
    return session.run(["probabilities", "label"], feed)
