"""Fits one linear head: regularised logistic regression over checks and hidden states."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from wikifact_worker.judges.local.heads import Checks, Head, inputs
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.model.nli import LABELS

_SLOPE_FREEDOM = 1.4


@dataclass(frozen=True)
class Example:
    # Examples of one source are left out together.
    source: str
    label: str
    checks: Checks
    summary: Floats
    weight: float = 1


@dataclass(frozen=True)
class Freedom:
    """How far each kind of input may move the answer. Less means stronger regularisation."""

    checks: float
    states: float
    # A check from 0 to 1, along which every weight may vary.
    blend: str = ""


FREEDOM = {
    # The model's states mean one thing beside a setting, and another beside a whole function.
    "support": Freedom(checks=0.15, states=2.4, blend="quote is long"),
    "relation": Freedom(checks=0.2, states=6),
    # There are few cascades, and arithmetic decides most of them.
    "dependents": Freedom(checks=1, states=2),
    "kinds": Freedom(checks=0.2, states=15),
}


def train_all(seen: dict[str, list[Example]], without: Collection[str] = ()) -> dict[str, Head]:
    return {
        name: train([one for one in group if one.source not in without], FREEDOM[name])
        for name, group in seen.items()
    }


def train(examples: Sequence[Example], freedom: Freedom) -> Head:
    rows = np.array([inputs(example.checks, example.summary) for example in examples])
    checks = tuple(examples[0].checks)
    first_state = len(checks) + len(LABELS)
    mean = rows.mean(axis=0)
    scale = freedom.states / (rows.std(axis=0) + 1e-6) / np.sqrt(rows.shape[1] - first_state)
    scale[:first_state] = freedom.checks / (rows[:, :first_state].std(axis=0) + 0.25)
    scale = scale.astype(np.float32)
    design = (rows - mean) * scale
    if freedom.blend:
        along = rows[:, [checks.index(freedom.blend)]] - 0.5
        design = np.hstack([design, design * along * _SLOPE_FREEDOM])
    answers, counts = [one.label for one in examples], [one.weight for one in examples]
    model = LogisticRegression(max_iter=2_000, tol=3e-4).fit(design, answers, counts)
    weights, bias = model.coef_, model.intercept_
    if len(model.classes_) == 2:
        weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
    if freedom.blend:
        middle, slope = np.hsplit(weights, 2)
        slope = slope * _SLOPE_FREEDOM
        weights, bias = np.vstack([middle - slope / 2, slope]), np.append(bias, 0 * bias)
    weights = weights * scale
    bias = bias - weights @ mean
    labels = tuple(model.classes_.tolist())
    return Head(labels, checks, weights.astype(np.float32), bias.astype(np.float32), freedom.blend)
