"""How well final answers are found and compared, beside plain Math-Verify and the last number.

python bench/answers.py DATA_FOLDER
"""

import argparse
import json
import logging
import re
from pathlib import Path

from math_verify import StringExtractionConfig, parse, verify

import misstep
from misstep.support.tables import counted


def by_misstep(row):
    return bool(misstep.check(row["problem"], row["solution"], answer=row["answer"]).answer_correct)


def by_math_verify(row):
    return verify(parse(f"${row['answer']}$"), parse(row["solution"]))


def by_the_last_number(row):
    numbers = re.findall(r"-?\d+(?:\.\d+)?", row["solution"].replace(",", ""))
    return bool(numbers) and float(numbers[-1]) == float(row["answer"].replace(",", ""))


def letter_by_math_verify(row):
    found = parse(row["solution"], [StringExtractionConfig()])
    return str(found[0]).upper() if found else None


def same_by_math_verify(reference, answer):
    gold, given = (parse(f"$\\boxed{{{each.replace('$', '')}}}$") for each in (reference, answer))
    return verify(gold, given)


def show(title, rows, *measures):
    counts = [f"{sum(map(measure, rows)):,}" if measure else "" for measure in measures]
    print(f"{title.format(f'{len(rows):,}'):<52}", *(f"{count:>12}" for count in counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    logging.disable()

    def read(name):
        return [json.loads(line) for line in (data / name).read_text("utf-8").split("\n") if line]

    print(f"{'':<52}", *(f"{name:>12}" for name in ("misstep", "Math-Verify", "last number")))
    stated, graders = read("answers/stated.jsonl"), (by_misstep, by_math_verify, by_the_last_number)
    right = [row for row in stated if row["right"]]
    show("Of {} right solutions, graded right", right, *graders)
    show("Of {} wrong solutions, graded right", [r for r in stated if not r["right"]], *graders)
    show("Of {} by frontier models, graded right", read("correct/frontier-models.jsonl"), *graders)
    show(
        "Of {} Chinese replies, the letter found",
        read("answers/gaokao.jsonl"),
        lambda row: misstep.final_answer(row["solution"], row["problem"]) == row["model_said"],
        lambda row: letter_by_math_verify(row) == row["model_said"],
    )
    pairs = read("answers/hard-pairs.jsonl")
    for title, truth in (("Of {} equal pairs, rejected", True), ("Of {} others, accepted", False)):
        show(
            title,
            [pair for pair in pairs if pair["same"] == truth],
            lambda pair: misstep.same_answer(pair["reference"], pair["answer"]) != pair["same"],
            lambda pair: same_by_math_verify(pair["reference"], pair["answer"]) != pair["same"],
        )

    print("\nFull pay under the recommended reward:")
    reward = misstep.Reward("symbolic", answer_column="answer")

    def paid(rows, text):
        problems, references = ([row[key] for row in rows] for key in ("problem", "answer"))
        count = reward(problems, list(map(text, rows)), answer=references).count(1)
        return f"{count:,} of {counted(len(rows), 'solution')} ({count / len(rows):.1%})"

    gsm8k, math = ([row for row in right if name in row["id"]] for name in ("/gsm/", "/math"))
    print("  right, on GSM8K:", paid(gsm8k, lambda row: row["solution"]))
    print("  right, on MATH level 5:", paid(math, lambda row: row["solution"]))
    problems = list({row["problem"]: row for row in gsm8k}.values())
    sham = "{0} + 1 = {1}\n\n\\boxed{{{1}}}"
    numbers = {row["problem"]: int(row["answer"].replace(",", "")) for row in problems}
    invented = {problem: sham.format(n - 1, n) for problem, n in numbers.items()}
    print("  an invented sum, on GSM8K:", paid(problems, lambda row: invented[row["problem"]]))


if __name__ == "__main__":
    main()
