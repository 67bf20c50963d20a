"""A claim is refuted only where both of its sides were understood whole."""

import pytest

import misstep


def findings(text):
    return [finding.message for finding in misstep.check("", text.split(" ¶ ")).findings]


@pytest.mark.parametrize(
    "text",
    [
        "Chair price = Table price - $40 = $210 - $40 = $170",
        "Seats sold in week 3 = 61 + 12",
        r"\[ \text{Guests under 12} = 90 \div 3 = 30 \]",
        "Day 1 + Day 2 = 14 + 19",
        "Sofa + Armchair 2 = 900 + 300",
        "May (31) + June (30) + 4 days = 65 days",
        "The sum of divisors of 2^3 = 1 + 2 + 4 + 8",
        "The derivative of (1 - t)^2 = -2(1 - t) = 2t - 2",
        "He buys 6 packs of 5 bags * $2 = $60.",
        "Cost of one lamp = Cost of 2 lamps ÷ 2 = 80 ÷ 2",
        "Then 29 = 9 + 2pq, and so on.",
        "Red cars = 1/4 of the cars = 48 ÷ 4 = 12",
        "A tip of 20% = $45 × 0.2 = $9",
        "If 3/4 = 9, then 1/4 = 3.",
        "$30 (10% service) + $4 (cover) = $34",
        "That is 9 (1-9) + 180 (10-99) = 189 digits.",
        "2 crates + 5 loose eggs = 65 eggs",
        "It equals 2 * 3^2 = 18 in base-10.",
        "100 ÷ 64 (which is 2^6) = 1",
        "100/5 + 100/25 + 100/125 = 20 + 4 + 0",
        "Sum = 11 + 23 + 8\n= 11 + 23 = 34\n= 34 + 8 = 42",
        "So 900 + 120 + 4 = 900 + 120 is 1020, plus 4 is 1024.",
        "(30 + 2)^2 = 900 + 2*30*2 = 120 + 4 = 1024",
        r"26 × 14 = 364 \boxed{364}",
        "Together, a + b = 30. Additionally, Ann is ahead by 4, so a = b + 4.",
        "This simplifies to:\n(1) 5(x + y) - x = 20\n(2) 7(x + y) - x = 30",
        "Substituting the roots:\n$2a + b = -a$\n$2ab = b$",
        r"\[ = 2 + 3i^2 \] Since \( i^2 = -1 \): \[ = 2 - 3 \]",
        "lcm(4,6,10,120) = 120",
        "log2(1,024) = 10",
        r"The congruence becomes $0 \equiv 1 \pmod 2$.",
    ],
)
def test_a_fragment_is_not_refuted(text):
    assert findings(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Chair price = Table price - $40 = $210 - $40 = $160", "$210 - $40 is $170, not $160"),
        ("Seats sold in week 3 = 61 + 12 = 74", "61 + 12 is 73, not 74"),
        ("Red cars = 1/4 of the cars = 48 ÷ 4 = 14", "48 ÷ 4 is 12, not 14"),
        ("A tip of 20% = $45 × 0.2 = $9.50", "$45 × 0.2 is $9.00, not $9.50"),
        (
            "He pays $1,200.25 + $300.25 = $1,400.50.",
            "$1,200.25 + $300.25 is $1,500.50, not $1,400.50",
        ),
        ("So $3 + 4 = 8$.", "3 + 4 is 7, not 8"),
        ("So 3/8 = 0.625.", "3/8 is 0.375, not 0.625"),
        ("So 3/8 = 62.5%.", "3/8 is 37.5%, not 62.5%"),
        ("3 boys + 4 girls = 8 children", "3 boys + 4 girls is 7, not 8"),
        ("Sum = 11 + 23 + 8 = 11 + 23 = 34", "11 + 23 + 8 is 42, but 11 + 23 is 34"),
        (r"26 × 14 = 354 \boxed{354}", "26 × 14 is 364, not 354"),
    ],
)
def test_a_slip_beside_a_fragment_is_found_and_told_in_the_writers_form(text, message):
    assert findings(text) == [message]
