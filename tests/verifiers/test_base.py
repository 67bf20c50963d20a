import numpy as np
import pytest
from support import Spelled

import misstep
from misstep import Solution, Verdict


def test_what_is_past_a_limit_is_unjudged_and_the_rest_goes_on():
    steps = [[], ["1 + 1 = 3"], [" "], ["a"] * 2001, ["a" * 500_001], ["a"] * 2000]
    verdicts = misstep.load("symbolic").verify([Solution("", each) for each in steps])
    assert [verdict.id for verdict in verdicts] == list(range(6))
    assert [verdict.first_error for verdict in verdicts] == [None, 0, None, None, None, -1]
    assert verdicts[3].reason == "2,001 steps; the limit is 2,000"
    assert [len(verdict.scores) for verdict in verdicts] == list(map(len, steps))


def test_a_users_class_is_a_verifier():
    assert misstep.check("p", ["0.9", "0.6"], Spelled(), threshold=0.7).first_error == 1
    assert misstep.check("p", ["nan"], Spelled()).reason == "a score is not a finite number"


def test_a_users_mistakes_are_named():
    class Short:
        def verify(self, solutions):
            return [Verdict(scores=[1.0])]

    assert misstep.check("p", ["a", "b"], Short()).reason == "1 scores for 2 steps"
    with pytest.raises(misstep.InputError, match="1 verdicts for 2 solutions"):
        list(misstep.check_many([Solution("p", ["a"])] * 2, Short()))


def test_an_option_is_never_dropped():
    with pytest.raises(misstep.InputError, match="`votes` does not apply to symbolic"):
        misstep.load("symbolic", votes=8)


def test_numpys_numbers_are_stored(tmp_path):
    class Arrays:
        def verify(self, solutions):
            return [
                Verdict(scores=np.zeros(1, "f"), first_error=np.int64(0), outcome=np.float32(2))
            ]

    with pytest.warns(match="has no signature"):
        [(_, verdict)] = misstep.check_many(
            [Solution("p", ["a"], np.int64(7))], Arrays(), out=tmp_path
        )
    assert (verdict.id, verdict.first_error, verdict.outcome) == (7, 0, 2)


def test_verdicts_in_another_order_are_refused():
    class Reversing:
        def verify(self, solutions):
            return [Verdict(id=solution.id, scores=[1]) for solution in reversed(solutions)]

    with pytest.raises(misstep.InputError, match="must keep the solutions' order"):
        list(misstep.check_many([Solution("p", ["a"])] * 2, Reversing()))
