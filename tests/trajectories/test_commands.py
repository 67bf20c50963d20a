"""What is a function of verdicts works on trajectories."""

import json
from pathlib import Path

import pytest
from agents import TOOLS, result, run, turn, user
from real_server import started
from support import COMMAND, EXAMPLES, cli, read_lines

import misstep

AGENT = EXAMPLES / "agent.jsonl"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_check_names_the_message_and_the_fault():
    printed = cli("check", AGENT).stdout
    assert "sum: error in step 2 of 3 (messages[4])" in printed
    assert "4 × 85 is 340, not 380" in printed
    assert "type: error in step 1 of 2 (messages[2])" in printed
    assert "'512' is not of type 'integer'" in printed


def test_filter():
    thinking = run(turn("<think>Look it up.</think>", ("look", {"id": 7})), id="thinking")
    misstep.filter([AGENT, [thinking]], keep="kept.jsonl")
    assert [row["id"] for row in read_lines(Path("kept.jsonl"))] == ["sound", "thinking"]


@pytest.mark.parametrize("wrapped", [list, lambda chat: {"messages": chat}])
def test_select_needs_no_final_answer(wrapped):
    shared = [user("p"), turn("1 + 1 = 3"), user("Again.")]
    bad, good = ([turn(None, (tool, {"id": 7})), result("r")] for tool in ("seek", "look"))
    candidates = [wrapped([*bad, turn("The answer is 5.")]), wrapped([*good, turn("Done.")])]
    candidates.insert(1, wrapped([*good, turn("<think>Hm, so")]))
    [choice] = misstep.select([{"prompt": shared, "candidates": candidates, "tools": TOOLS}])
    assert (choice.index, choice.score) == (2, 1)


def test_audit_and_breakdown():
    misstep.check_many(AGENT, out="run")
    assert misstep.breakdown("run")["kinds"] == {"calculation": 50, "tool": 50}
    misstep.audit("run", draw=3, out="sample.jsonl")
    misstep.check_many("sample.jsonl", out="again")
    assert misstep.audit("run", labels="again")["error_rate"] == pytest.approx(200 / 3)


@pytest.mark.slow
def test_served():
    with started(*COMMAND, "serve") as server:
        assert list(misstep.check_many(AGENT, server.url)) == list(misstep.check_many(AGENT))


def test_agentprocessbench_gives_the_official_figures(data):
    folder = data / "agentprocessbench"
    expected = json.loads((folder / "expected.json").read_text())
    for judge, known in expected["judges"].items():
        ours = misstep.evaluate(
            "agentprocessbench", f"recorded:{folder}/eval/results/{judge}", data=folder
        )
        for subset, own in (ours["subsets"] | {"all": ours}).items():
            for prefix, theirs in {
                "": known["computed"],
                "floor_": expected["every_step_is_good"],
            }.items():
                figures = [own[f"{prefix}step_accuracy"], own[f"{prefix}first_error_accuracy"]]
                wanted = [theirs[subset]["step_acc"], theirs[subset]["first_err_acc"]]
                assert figures == pytest.approx(wanted, abs=1e-3)
        odd = known["oddities"]
        assert ours["unjudged"] == odd["failed_rows"]
        lost = ours["first_error_accuracy"] - ours["strict_first_error_accuracy"]
        assert lost == pytest.approx(odd["failed_rows_credited_by_first_err_acc"] / 10)


def test_no_verifier_judges_a_run_without_its_text(data):
    with pytest.warns(UserWarning, match="lacks the texts"):
        result = misstep.evaluate("agentprocessbench", data=data / "agentprocessbench", limit=5)
    assert list(result["subsets"]) == ["hotpotqa"]
    with pytest.raises(misstep.InputError, match="lacks the texts"):
        misstep.evaluate("agentprocessbench", data=data / "agentprocessbench", subset="tau2")


@pytest.mark.parametrize("folder", ["Algorithm-Generated", "Hand-Crafted"])
def test_who_and_when_is_scored_by_equality(data, folder):
    place = data / "who-and-when"
    known = json.loads((place / "expected.json").read_text())[folder]
    for rule, theirs in known["made_up"].items():
        ours = misstep.evaluate(
            "who-and-when", f"recorded:{place}/made-up/{folder}.{rule}.txt", data=place
        )
        names = ("step", "agent", "substring_step", "floor_step")
        wanted = [
            theirs["exact"]["step"],
            theirs["exact"]["agent"],
            theirs["official_substring"]["step"],
        ]
        wanted.append(known["commonest_step"]["exact_step_accuracy"])
        assert [ours[f"{name}_accuracy"] for name in names] == pytest.approx(wanted, abs=1e-3)


def test_a_verifier_blames_the_author_of_its_step():
    class Second:
        def verify(self, solutions):
            return [misstep.Verdict.from_first_error(solution, 1) for solution in solutions]

    history = [
        {"role": role, "content": "a"} for role in ("human", "A (thought)", "ComputerTerminal", "B")
    ]
    Path("Hand-Crafted").mkdir()
    for number, (step, agent) in enumerate([("3", "B"), ("1", "B"), ("1", "A"), ("1", "A")]):
        log = {"question": "q", "history": history, "mistake_step": step, "mistake_agent": agent}
        Path(f"Hand-Crafted/{number}.json").write_text(json.dumps(log))
    result = misstep.evaluate("who-and-when", Second(), data=".", subset="hand-crafted")
    assert (result["step_accuracy"], result["agent_accuracy"]) == (25, 50)
