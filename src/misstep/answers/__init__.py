"""Final answers: finding them, comparing them, and grading them.

Finding (finding.py) lists the places that may state the answer, takes the last that the solution
stands by, and reads all of it:

    marks, boxed     places that are marked as the answer
    results          without a mark: the result of the last sentence that has one
    statement        whether the words around a place deny or hedge it
    prose, values, equations    reading a place: sentences, the values in them, a formula's result

Comparing (comparison.py) takes two answers apart, and matches part with part:

    spelling, words             one spelling for all that is written differently
    listing, part, units        an answer's parts, each a name, a value and a unit
    helper, algebra             two values, compared by Math-Verify in a process of its own

grading.py joins the two, and sees the problem: its choices, and copies of its expressions.
reference.py reads a data set's answer, and votes.py groups equal ones.
"""
