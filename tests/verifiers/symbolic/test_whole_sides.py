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


@pytest.mark.parametrize(
    "text",
    [
        "3 cells in the top row - 3 cells in the bottom row = 6.",
        "2 boxes of red paint - 2 boxes of blue paint = 8.",
        "900 pupils under 12 years old * 1/2 = 450 girls",
        "The cost of the 2 x 6 x 8 planks = 9 * 5 = 45.",
        r"They are \(1!, 2!, 3!, 4!, 5! = 1, 2, 6, 24, 120\).",
        r"We have 25\\pi = \\pi r^2. Dividing both sides by \\pi, we get 25 = r^2.",
        "He buys 2 x 6 x 8 planks = 9 * 5 = 45 dollars.",
        r"$6 \cdot 4 = 3 s$, so the side is 8.",
        "Speed = 100 / 10 = 36 km/h",
        r"$\sqrt{1 + 10^{-40}} > 1$",
        "We get 5/3 = 1.66⅔.",
        "With the side s, 2 * 30 = 4 s.",
        r"$\log_2(2^{500} - 1) < \log_2(2^{500})$",
        r"$\sqrt{10^{80} + 1} > 10^{40}$",
    ],
)
def test_part_of_a_phrase_is_no_side_and_a_near_tie_is_undecided(text):
    assert findings(text) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("120 / 1.5 = 90 km/h.", "120 / 1.5 is 80, not 90"),
        ("12 * 5 = 70 m/s", "12 * 5 is 60, not 70"),
        ("12 * 5 = 70 g", "12 * 5 is 60, not 70"),
        ("12 · 5 = 70 L", "12 · 5 is 60, not 70"),
        ("20 + 14 = 36 °C", "20 + 14 is 34, not 36 °"),
        ("3 m * 4 m = 14 m^2", "3 m * 4 m is 12, not 14"),
        (
            "5 pens in a box + 3 pens on a desk = 9 pens",
            "5 pens in a box + 3 pens on a desk is 8, not 9",
        ),
        ("$x = 1, 2 + 3 = 6, y = 2$", "2 + 3 is 5, not 6"),
        ("256/25 = 64/5", "256/25 is 10.24, but 64/5 is 12.8"),
        (r"$\sqrt{16} < 4$", r"\sqrt{16} < 4 is false: both are 4"),
        (
            "It falls from 2 degrees to 2 degrees - 8 degrees = 10 degrees",
            "2 degrees - 8 degrees is -6, not 10",
        ),
        ("It has 10 pupils in each grade for a total of 4*10 = 60", "4*10 is 40, not 60"),
        ("75/2 < 30", "75/2 < 30 is false: 75/2 is 37.5"),
        ("2^5 < 4 * 8", "2^5 < 4 * 8 is false: both are 32"),
        (
            r"$\sqrt{74666882} < 8641$",
            r"\sqrt{74666882} < 8641 is false: \sqrt{74666882} is about 8641.0001",
        ),
        (
            r"$\sqrt{10^{10} + 1} < \sqrt{10^{10}}$",
            r"\sqrt{10^{10} + 1} < \sqrt{10^{10}} is false: \sqrt{10^{10} + 1} is "
            r"about 100000.000005 and \sqrt{10^{10}} is about 100000.0",
        ),
    ],
)
def test_a_unit_hides_no_slip_and_a_message_shows_the_difference(text, message):
    assert findings(text) == [message]
