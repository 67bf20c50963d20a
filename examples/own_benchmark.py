"""Your own benchmark: sums and products, every second one with a slip.

misstep eval py:examples/own_benchmark.py:Slips --out runs/slips
misstep report runs/slips --benchmark py:examples/own_benchmark.py:Slips -o slips.html
"""

import misstep


class Slips(misstep.Benchmark):
    name = "slips"
    metric = "accuracy"

    def items(self, data):
        for n in range(10, 30):
            for subset, sign, value in (("sums", "+", n + 7), ("products", "×", n * 7)):
                has_slip = n % 2
                steps = ["We work it out.", f"{n} {sign} 7 = {value + has_slip}."]
                solution = misstep.Solution(f"What is {n} {sign} 7?", steps, f"{subset}-{n}")
                yield misstep.Item(solution, {"subset": subset, "label": 1 if has_slip else -1})

    def counts(self, item, verdict):
        return {"items": 1, "right": verdict.first_error == item.labels["label"]}

    def figures(self, totals):
        return {"accuracy": 100 * totals["right"] / totals["items"]}
