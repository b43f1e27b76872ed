import numpy as np
import pytest

import netgraph as ng

RANDOM = np.random.default_rng(0)
X = RANDOM.uniform(-2, 2, (300, 2))
SORTED = X[X[:, 0].argsort()]
WALK = RANDOM.normal(size=(300, 2)).cumsum(axis=0)
TIME = np.arange(300.0)


def grid(*sizes):
    return np.stack(np.meshgrid(*map(np.arange, sizes)), -1).reshape(-1, len(sizes))


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (X, "random"),
        (SORTED, "random"),
        (SORTED[:, :1], "random"),
        (SORTED @ [[1, 1], [0, 0.05]], "random"),
        (np.c_[SORTED[:, 0], SORTED[:, 0] ** 3], "random"),
        (grid(100, 4), "random"),
        (grid(7, 7, 7)[RANDOM.random(343) < 0.8], "random"),
        (np.tile(TIME[:80], 3)[:, None], "repeats"),
        (X[:30].repeat(4, axis=0), "repeats"),
        (10.0 ** grid(7, 5) ** [1, 0] + grid(7, 5) * [0, 1], "random"),
        (WALK, "blocks"),
        (WALK[:, :1], "blocks"),
        (np.c_[TIME, WALK[:, 0].round(1), X[:, 0]], "blocks"),
    ],
)
def test_the_order_and_the_repeats_are_noticed(inputs, expected):
    fold, how = ng.folds_for(inputs, np.sin(inputs.sum(axis=1)))
    assert how == expected and set(fold) == set(range(5))
    if how == "blocks":
        assert (np.diff(fold) >= 0).all()
    else:
        assert len(np.unique(np.c_[inputs, fold], axis=0)) == len(np.unique(inputs, axis=0))


def test_groups_stay_together_and_a_split_overrules_the_guess():
    groups = RANDOM.choice(["a", "b", "c"], 300)
    fold, how = ng.folds_for(WALK, TIME, groups=groups)
    assert how == "groups" and len({*zip(groups, fold, strict=True)}) == len(set(fold)) == 3
    assert ng.folds_for(WALK, TIME, split="random")[1] == "random"
    assert ng.folds_for(X, TIME, split="blocks")[1] == "blocks"
    for wrong in {"groups": ["a"] * 300}, {"groups": [1, 2]}, {"split": "time"}:
        with pytest.raises(ValueError, match=r"group|split"):
            ng.folds_for(X, TIME, **wrong)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_nearly_equal_inputs_stay_together(scale):
    setting = RANDOM.permutation(120) % 30
    fold, how = ng.folds_for((X[setting] + RANDOM.normal(0, 0.003, (120, 2))) * [1, scale], setting)
    assert how == "groups" and len({*zip(setting, fold, strict=True)}) == 30
