import pytest

from misstep import Solution


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        ("a\nb\n\nc", ["a\nb", "c"]),
        ("a\r\n \r\n\r\nb\r\n", ["a", "b"]),
        ("a\nb\nc", ["a", "b", "c"]),
        ("Step 1: a\nmore\n**Step 2:** b", ["Step 1: a\nmore", "**Step 2:** b"]),
        ("Step 1: a. Step 2: b.", ["Step 1: a.", "Step 2: b."]),
        ("a\n\n$$x\n\n= 1$$\n\nb", ["a", "$$x\n\n= 1$$", "b"]),
        ("a\n\\[\nx\n\\]\nb", ["a", "\\[\nx\n\\]", "b"]),
        ("\\begin{align*}x\n\ny\\end{align*}\n\nb", ["\\begin{align*}x\n\ny\\end{align*}", "b"]),
        ("```\nx\n\ny\n```\n\nb", ["```\nx\n\ny\n```", "b"]),
        ("It costs $5.\nTwo cost $10.", ["It costs $5.", "Two cost $10."]),
        ("So $x +\ny$ is it.\nb", ["So $x +\ny$ is it.", "b"]),
        ("an open \\[ bracket\n\nb", ["an open \\[ bracket", "b"]),
        (" \n ", []),
    ],
)
def test_text_is_split(text, steps):
    assert Solution.from_text("", text).steps == steps
