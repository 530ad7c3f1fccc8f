"""Writes trees/: other tools' trees, with the leaf to which each tool sends states at and beside its thresholds.

Needs scikit-learn, skl2onnx, ONNX Runtime, XGBoost and LightGBM. In NAME.leaves.csv a leaf is given by its value.
"""

from pathlib import Path

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
import xgboost
from skl2onnx import to_onnx
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

FOLDER = Path(__file__).parent / "trees"
RANDOM = np.random.default_rng(0)
STATES = pd.DataFrame(RANDOM.normal([3, -0.01, 100], [2, 0.001, 30], (400, 3)), columns=["angle", "drift", "height"])
STATES = STATES.astype(np.float32)
TARGET = ((STATES - STATES.mean()) / STATES.std()).sum(axis=1)


def probes(predict):
    """Halving between states in different leaves ends at neighbouring doubles on either side of a threshold."""
    low = STATES.to_numpy(float)[:120]
    high = low.copy()
    for row in range(len(low)):
        high[row, row % 3] = STATES.iloc[-row - 1, row % 3]
    for _ in range(70):
        middle = (low + high) / 2
        same = (predict(middle) == predict(low))[:, None]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    differ = np.flatnonzero(predict(low) != predict(high))[:20]
    return np.vstack([low[differ], high[differ]])


def save_leaves(name, predict):
    states = probes(predict)
    pd.DataFrame(states, columns=STATES.columns).assign(leaf=predict(states)).to_csv(FOLDER / f"{name}.leaves.csv")


def save_onnx(name, steps, data):
    model = to_onnx(make_pipeline(*steps, DecisionTreeRegressor(max_depth=3, random_state=0)).fit(data, TARGET), data)
    (FOLDER / f"{name}.onnx").write_bytes(model.SerializeToString())
    session = onnxruntime.InferenceSession(model.SerializeToString())
    inputs = [item.name for item in session.get_inputs()]

    def predict(states):
        columns = np.hsplit(states.astype(np.float32), len(inputs))
        return session.run(None, dict(zip(inputs, columns)))[0].ravel()

    save_leaves(name, predict)


FOLDER.mkdir(exist_ok=True)
save_onnx("standard", [StandardScaler()], STATES.to_numpy())
save_onnx("minmax", [MinMaxScaler()], STATES.to_numpy())
parts = [("scaled", StandardScaler(), ["height", "angle"]), ("plain", "passthrough", ["drift"])]
save_onnx("frame", [ColumnTransformer(parts)], STATES)

booster = xgboost.train({"max_depth": 3, "base_score": 0}, xgboost.DMatrix(STATES.to_numpy(), TARGET), 1)
booster.trees_to_dataframe().to_csv(FOLDER / "xgboost.csv")
save_leaves("xgboost", lambda states: booster.predict(xgboost.DMatrix(states)))
light = lightgbm.train({"num_leaves": 8, "verbose": -1}, lightgbm.Dataset(STATES, TARGET), 1)
light.trees_to_dataframe().to_csv(FOLDER / "lightgbm.csv", index=False)
save_leaves("lightgbm", light.predict)
