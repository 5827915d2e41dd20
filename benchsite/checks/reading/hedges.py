"""The words and punctuation that join two answers into a hedge, such as "3 or 4" or "A; B".

Each constant is a piece of a verbose regular expression, for text that has plain characters.
"""

from benchsite.checks.reading.languages import AND, OR

# Only Latin letters make a word longer, because some scripts put no space between their words.
_START_OF_WORD = r"(?<! [A-Za-z] (?=[A-Za-z]) )"

ALTERNATIVE = rf"""
    [ ,;.?(\[—-]{{0,4}}
    (?: (?: {_START_OF_WORD} (?i:{OR}) (?![a-z]) ,? [ ]{{0,3}} ){{1,2}} (?: (?:about|around) [ ] )?
      | (?: or | but | (?:al)?though ) [ ]it[ ] (?: could | might | may ) (?:[ ]also)? [ ]be[ ]
    )
"""
"""This offers another answer, whatever follows that answer: " or ", " (or maybe "."""

LIST_SEPARATOR = rf"""
    [ ]{{0,3}}
    (?: (?:,[ ]?)? {_START_OF_WORD} (?i:{AND}|to|as[ ]well[ ]as) (?![a-z])
      | [,;/|\\&+?~·・]{{1,2}}
      | (?<![ ]) [—-] (?![ ])               # A dash between spaces starts an explanation.
    )
    [ ]{{0,3}}
"""
"""This joins a list, such as "A, B". It also joins sentences, as in "B, A is wrong"."""

END_OF_ENTRY = rf"""
    (?= [ ]{{0,3}} (?: $ | [\n.,;:!?/|&)\]}}*'] | "(?!:) )
      | (?<=[$)\]])
      | [ ] (?i:{OR}|{AND}|are|both|depending) (?![a-z])
      # Some scripts put no space before a word. Chinese "option", "wrong" and "not" do not count.
      | [ ]? (?![项項选選错錯不]) [^\x00-\u03ff]
    )
"""
"""After an entry of a list, this shows that the entry does not start a sentence."""
