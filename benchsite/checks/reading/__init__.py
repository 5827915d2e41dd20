"""Readers that find the answer in a model's free text: a number, a letter, JSON or a grade.

Each reads nothing rather than guess. The text is untrusted and may be very long, so every pattern
here must take time in proportion to its length. That is why repeats are bounded, or never give back
what they took. For one character that is written `a*+`, but for a group it is `(?>(?:ab)*)`,
because Python before 3.11.5 matches a possessive group wrongly.
"""
