"""A wrapper may call its members from threads of its own."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pytest
from stand_in import prompt_of, said, serving

import misstep
from misstep import Solution

SOLUTIONS = [Solution(f"p{n}", ["a"]) for n in range(3)]
POOL = ThreadPoolExecutor(8)


class Threaded(misstep.BaseVerifier):
    signature = "threaded"

    def __init__(self, member, before=lambda: None):
        self.member, self.before = member, before

    def verify(self, solutions):
        self.before()
        return list(POOL.map(self.one, solutions))

    def one(self, solution):
        return self.member.verify([solution])[0]


class Rewriting(Threaded):
    def one(self, solution):
        return misstep.check(f"Solve: {solution.problem}", solution.steps, self.member)


def hiding_and_rewriting(member):
    return Hidden(
        lambda given: [misstep.check(f"Solve: {given[0].problem}", given[0].steps, member)]
    )


def hiding(member):
    """Nothing that it has shows its member."""
    return Hidden(member.verify)


class Hidden:
    signature = "hidden"

    def __init__(self, call):
        self.call = call

    def verify(self, solutions):
        return [verdict for [verdict] in POOL.map(self.call, ([each] for each in solutions))]


@pytest.fixture
def server():
    with serving(lambda *_: said(r"\boxed{-1}")) as server:
        yield server


@pytest.fixture
def critic(server):
    return misstep.load(f"openai:m@{server.url}")


def evaluated(benchmark, verifier, data, **options):
    return misstep.evaluate(benchmark, verifier, data=data / benchmark, limit=4, **options)


def kinds(server, data):
    """For each request, whose prompt it had."""
    official = (data / "processbench" / "critique_template.txt").read_text()[:40]
    openings = {
        official: "processbench",
        "You are grading": "prmbench",
        "You are checking": "plain",
    }
    prompts = map(prompt_of, server.requests)
    return sorted(kind for p in prompts for text, kind in openings.items() if p.startswith(text))


@pytest.mark.parametrize(
    "wrap", [Threaded, Rewriting, hiding, hiding_and_rewriting, lambda c: Threaded(Threaded(c))]
)
def test_the_member_gets_the_benchmarks_prompt_and_the_folders_replies(
    wrap, critic, server, data, tmp_path
):
    for _ in range(2):
        evaluated("processbench", wrap(critic), data, subset="gsm8k", out=tmp_path)
        (tmp_path / "verdicts.jsonl").unlink()
    assert kinds(server, data) == ["processbench"] * 4
    critic.verify(SOLUTIONS[:1])
    assert kinds(server, data).count("plain") == 1


def test_the_wrapper_knows_its_setting_in_its_threads(tmp_path):
    class Asking(Threaded):
        def one(self, solution):
            return misstep.Verdict(scores=[self.setting().folder == tmp_path])

    results = misstep.check_many(SOLUTIONS, Asking(None), out=tmp_path)
    assert [verdict.scores for _, verdict in results] == [[1]] * 3


@pytest.mark.slow
def test_two_runs_at_once_on_one_wrapper_keep_their_own_prompts(critic, server, data):
    wrapper = Threaded(critic, Barrier(2, timeout=60).wait)
    with ThreadPoolExecutor(2) as runs:
        list(runs.map(lambda name: evaluated(name, wrapper, data), ["processbench", "prmbench"]))
    found = kinds(server, data)
    assert found.count("processbench") == 4 and found.count("prmbench") == len(found) - 4 >= 4


def test_another_verifier_in_another_thread_is_left_alone(critic, server, data):
    begun, done = Event(), Event()
    wrapper = Threaded(critic, lambda: (begun.set(), done.wait(60)))
    with ThreadPoolExecutor(1) as runs:
        run = runs.submit(evaluated, "processbench", wrapper, data, subset="gsm8k")
        assert begun.wait(60)
        misstep.load(f"openai:m@{server.url}").verify(SOLUTIONS)
        done.set()
        run.result()
    assert kinds(server, data) == ["plain"] * 3 + ["processbench"] * 4
