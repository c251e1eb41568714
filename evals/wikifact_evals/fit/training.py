"""Fits one linear head: regularised logistic regression over checks and hidden states."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from wikifact_worker.judges.local.heads import Checks, Head, inputs
from wikifact_worker.judges.local.model.graph import Floats
from wikifact_worker.judges.local.model.nli import LABELS


@dataclass(frozen=True)
class Example:
    # Examples of one source are left out together.
    source: str
    label: str
    checks: Checks
    summary: Floats


@dataclass(frozen=True)
class Freedom:
    """How far each kind of input may move the answer. Less means stronger regularisation."""

    checks: float
    states: float


def train(examples: Sequence[Example], freedom: Freedom) -> Head:
    rows = np.array([inputs(example.checks, example.summary) for example in examples])
    checks = tuple(examples[0].checks)
    first_state = len(checks) + len(LABELS)
    mean = rows.mean(axis=0)
    scale = freedom.states / (rows.std(axis=0) + 1e-6) / np.sqrt(rows.shape[1] - first_state)
    scale[:first_state] = freedom.checks / (rows[:, :first_state].std(axis=0) + 0.25)
    scale = scale.astype(np.float32)
    model = LogisticRegression(max_iter=2_000)
    model.fit((rows - mean) * scale, [example.label for example in examples])
    weights = model.coef_ * scale
    bias = model.intercept_ - weights @ mean
    if len(model.classes_) == 2:
        weights, bias = np.vstack([0 * weights, weights]), np.append(0, bias)
    labels = tuple(model.classes_.tolist())
    return Head(labels, checks, weights.astype(np.float32), bias.astype(np.float32))
