"""A slip stands unless the solution asks, denies or corrects it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import misstep

HARMLESS = [
    "Wait.",
    "Hmm, wait, let me think.",
    "The others wait outside.",
    "This is a recent price.",
    "Each stamp costs 5 cents.",
    "The parallelogram has base 6 and height 4.",
    "A common mistake is to forget the units.",
    "Tom took the wrong bus.",
    "It is impossible to buy half a ticket.",
    "No one was absent.",
    "That is not a problem.",
    "The margin of error is small.",
    "We work carefully around the full table.",
    "Does that seem large?",
    "The shop opens at 9 am.",
    "The last digit does not matter here.",
    "The remainder is divided by 2 friends.",
    "It is a binary choice.",
    "The angle is in degrees.",
    "Let me check whether that helps.",
    "The triangle (base 6, height 4) is drawn.",
    "He runs from base 2 to base 3.",
    "No, we do not need to buy more.",
    "They wait 364 minutes, and each child should be 12 years old.",
]
CLAIMS = [
    ("So 26 × 14 = #.", "364", "354"),
    (r"Then \( 3 \cdot 5 = # \).", "15", "23"),
    ("The total is $18 + $7 = $#.", "25", "35"),
    ("He would need 12 × 8 = # tiles.", "96", "86"),
    ("$-2x > 6$. Dividing by -2 gives $x # -3$.", "<", ">"),
    ("Note that # is prime.", "97", "91"),
    ("15% of 80 is #.", "12", "14"),
    ("Expanding, $(x + 3)^2 = x^2 + #$.", "6x + 9", "9"),
    ("$7x + 12 = 341$, so $7x = #$.", "329", "339"),
    (r"$7^{3} \equiv # \pmod{100}$.", "43", "49"),
]
SENTENCES = st.lists(st.sampled_from(HARMLESS), max_size=3)


@given(st.sampled_from(CLAIMS), SENTENCES, SENTENCES, st.sampled_from([" ", "\n", " ¶ "]))
def test_harmless_sentences_neither_hide_a_slip_nor_make_one(claim, before, after, gap):
    template, right, wrong = claim

    def flags(value):
        text = gap.join([*before, template.replace("#", value), *after])
        return len(misstep.check("", text.split(" ¶ ")).findings)

    assert (flags(right), flags(wrong)) == (0, 1)


@pytest.mark.parametrize(
    "text",
    [
        "Is 17 × 23 = 381? Hmm.",
        "Let us see whether 17 × 23 = 381.",
        "17 × 23 = 381, which is false.",
        "17 × 23 = 381. ¶ Wait, that's wrong.",
        "17 × 23 = 381. No, it should be 391.",
        "17 × 23 = 381. ¶ On we go. ¶ Still more. ¶ Again, 23 * 17 = 391.",
        "17 × 23 = 381. ¶ Once more. ¶ $17 \\times 23 = 340 + 51 = 391$",
        "17 × 23 = 381. ¶ Once more. ¶ 17 times 23 is 391.",
        "17 × 23 = 381. ¶ Once more. ¶ The product is 391, not 381.",
        "For x = 1: $1 = \\sqrt{9} + 4$ ¶ $1 = 7$",
        "So 91 is prime. ¶ Let me try 7. ¶ So 91 is not prime.",
        "Expanding, $(x + 3)^2 = x^2 + 9$. ¶ Again: $(x + 3)^2 = x^2 + 6x + 9$.",
        "$16 + x = 27$, so $x = 8$. ¶ Let me redo that. ¶ It is $x = 11$.",
        "$17 \\times 23 = 381$ is incorrect.",
        "I wonder if 17 × 23 = 381.",
        "17 × 23 = 381. Hmm, that doesn't seem right.",
        "17 × 23 = 381... no, 391.",
        "17 × 23 = 381. ¶ Let me recompute. 17 × 20 = 340 and 17 × 3 = 51, so 340 + 51 = 391.",
        "17 × 23 = 381. ¶ Now add 5. ¶ The 381 above should be 391.",
        "$2^{10} < 1000$. ¶ On we go. ¶ $2^{10} = 1024$",
        "$7^{7} \\equiv 49 \\pmod{100}$ ¶ Again: $7^{7} \\equiv 7^3 \\equiv 43 \\pmod{100}$",
        "$7x + 12 = 341$, so $7x = 339$. ¶ On we go. ¶ It is $7x = 329$.",
        "$7x + 12 = 341$, so $7x = 339$. ¶ 329, not 339.",
        "$-2x > 6$. Dividing by -2, $x > -3$. ¶ The sign flips: $x < -3$.",
        "$x^2 - 3x - 4 = 0$, so $x = 4$ or $x = 1$. ¶ The second root is $x = -1$.",
    ],
)
def test_a_slip_that_is_taken_back_is_a_note(text):
    verdict = misstep.check("", text.split(" ¶ "))
    assert (verdict.first_error, [note.step for note in verdict.notes]) == (-1, [0])


@pytest.mark.parametrize(
    "text",
    [
        "17 × 23 = 381. ¶ Also 17 × 23 = 23 × 17.",
        "17 × 23 = 381. ¶ There are 391 seats in the hall.",
        "17 × 23 = 381. ¶ And 400 - 9 = 391.",
        "17 × 23 = 381. ¶ And 17 + 23 = 40.",
        "17 × 23 = 381. ¶ And 17 × 23 = 3910.",
        "So $n = 17 × 23 = 381$, which is impossible.",
        "Total = 12 × 8 = 86. This is not possible, since there are 50 seats.",
        "$5x - 1 = x + 3$, so $4x - 1 = 4$. ¶ Add 1: $4x = 4$",
        "5 × 2 = 12 customers wait 10 minutes each.",
        "$\\sqrt{16} = 8$ ¶ A quarter of 16 is 4.",
        "$\\gcd(12, 18) = 3$ ¶ The gap between 12 and 18 is 6.",
        "$7x + 12 = 341$, so $7x = 339$. ¶ Recall that $7x + 12 = 341$.",
        "$x^2 - 3x - 4 = 0$, so $x = 1$ or $x = 4$. ¶ We take $x = 4$.",
    ],
)
def test_other_mentions_take_nothing_back(text):
    assert misstep.check("", text.split(" ¶ ")).first_error == 0
