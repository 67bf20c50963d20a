import scale

import misstep


class Own:
    def __init__(self, **options):
        pass

    def verify(self, solutions):
        return [misstep.Verdict(scores=[scale.SCORE] * len(each.steps)) for each in solutions]
