"""Feeds the checker mutated solutions and hostile formulas. Any crash is printed with its input.

python bench/fuzz_checker.py SOLUTIONS [--minutes 10] [--seed 0]
"""

import argparse
import random
import resource
import time
import traceback

import misstep

PIECES = [
    *r"""9^{9^{9^9}} 10^{4000} 1400! (10^9)! \binom{10^9}{10^4} 0^0 0^{-1} /0 1e999 .5 1,000
    0.\overline{3} = = = \approx < \equiv \pmod{7} \pmod{0} mod + - * / ^ _ ! % ( ) [ ] { } | \|
    $ $$ \[ \] & \\ , x y i e f(x) f(2) f'(x) \pi 0 2 17 2.5 \frac \frac{1}{2} \sqrt \sqrt[0]
    \sqrt{-2} \log \log_1 \ln \sin \tan^{-1} ^\circ \lfloor \rfloor \gcd( \det \cis
    \sum_{k=1}^{999} \prod_{k=1}^{9999} \int_0^1 dx \frac{d}{dx} \boxed{ \text{ (1,2) (1,2,3)
    11_2 ² ½ √ ９ so is prime Expanding Substituting remainder base cents hours""".split(),
    r"\begin{pmatrix} 9 & 2 \\ x & 4 \end{pmatrix}",
    "\n",
    *" of | or |... |. Wait, |, not | should be | > | ≠ |. Dividing both sides, ".split("|"),
    " + 1%",
    r" the answer is \boxed{42}",
]


def mutated(text, draw):
    for _ in range(draw.randrange(1, 5)):
        start = draw.randrange(len(text) + 1)
        piece = "".join(draw.choices(PIECES, k=draw.randrange(1, 3)))
        text = (
            text[:start]
            + piece * draw.choice([1] * 30 + [30, 300])
            + text[start + draw.randrange(4) :]
        )
    return text


def formula(draw):
    return (
        "Expanding, $"
        + " ".join(draw.choices(PIECES, k=draw.randrange(1, 4)))
        + " = "
        + " ".join(draw.choices(PIECES, k=draw.randrange(1, 4)))
        + "$"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solutions")
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    seeds, draw = list(misstep.read_solutions(arguments.solutions)), random.Random(arguments.seed)
    checker, count, crashes, slowest = misstep.load("symbolic"), 0, set(), (0, None)
    deadline = time.monotonic() + 60 * arguments.minutes
    while time.monotonic() < deadline:
        seed = draw.choice(seeds)
        steps = (
            [mutated(step, draw) for step in seed.steps]
            if count % 2
            else [formula(draw) for _ in range(8)]
        )
        started = time.process_time()
        try:
            checker.verify([misstep.Solution(seed.problem, steps)])
        except Exception as error:
            if (where := traceback.format_exception(error)[-2]) not in crashes:
                crashes.add(where)
                print(
                    f"{''.join(traceback.format_exception(error)[-4:])}{steps!r:.600}\n", flush=True
                )
        slowest = max(slowest, (time.process_time() - started, sum(map(len, steps))))
        count += 1
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{count:,} solutions, {len(crashes)} kinds of crash, peak memory {peak} MB")
    print("The slowest took {:.2f} s, for {:,} characters".format(*slowest))


if __name__ == "__main__":
    main()
