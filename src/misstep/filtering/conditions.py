"""The options that lift a condition for keeping a row."""

from dataclasses import dataclass
from functools import partial

from misstep.support.options import Options, option

_switch = partial(option, "Conditions", default=False)


@dataclass(frozen=True, kw_only=True)
class Conditions(Options):
    allow_unjudged: bool = _switch("Keep solutions that could not be judged.")
    allow_flagged: bool = _switch("Keep solutions with a flagged step.")
    allow_wrong_answer: bool = _switch("Keep solutions with a wrong or missing answer.")
    allow_no_answer: bool = _switch("Keep solutions in which no answer was found.")
    allow_cut_off: bool = _switch("Keep solutions that were cut off.")
    any_solution: bool = _switch("Keep a whole row of several solutions if any of them passes.")
