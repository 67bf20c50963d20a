"""The options that lift a condition for keeping a row."""

from dataclasses import dataclass
from functools import partial

from misstep.support.options import Options, option

_switch = partial(option, "Conditions", default=False)


@dataclass(frozen=True, kw_only=True)
class Conditions(Options):
    allow_unjudged: bool = _switch("Keep what could not be judged.")
    allow_flagged: bool = _switch("Keep what has a flagged step.")
    allow_wrong_answer: bool = _switch("Keep a wrong or missing answer.")
    allow_no_answer: bool = _switch("Keep a missing answer, but no wrong one.")
    allow_cut_off: bool = _switch("Keep what was cut off before its end.")
    any_solution: bool = _switch("Of a row's solutions, one that passes will do.")
