import subprocess
import sys

import pytest
from support import EXAMPLES


@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("own_verifier.py", ["step 2: this is a guess"]),
        (
            "rerank.py",
            [
                "majority: candidate 0, answer 381",
                "best: candidate 2, answer 391",
                "weighted: candidate 2, answer 391",
            ],
        ),
        ("reward.py", ["[1.0, 0.0, 0.5]", "1.0 after character 14", "0.0 after character 31"]),
    ],
)
def test_a_script_prints_its_result(script, printed):
    output = subprocess.check_output([sys.executable, EXAMPLES / script], text=True)
    assert output.splitlines() == printed
