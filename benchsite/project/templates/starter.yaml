# yaml-language-server: $schema=../.schemas/suite.json
# This suite has one item for each common type of check. Replace them with questions that matter to
# you. It takes 50 or more items before a modest drop in score can be told apart from noise.
system: Answer briefly.
params: {temperature: 0, max_tokens: 256}
items:
  - id: add
    group: arithmetic
    prompt: What is 12 + 30?
    checks:
      - {type: number, value: 42}

  - id: capital
    group: facts
    prompt: What is the capital of Italy?
    must_pass: true  # `benchsite diff --gate` fails whenever this item fails
    checks:
      - {type: contains, value: Rome}
      - {type: not_contains, value: Milan}

  - id: planet
    group: facts
    prompt: |
      Which planet is the largest?
      A. Mars
      B. Jupiter
      C. Venus
      End with "Answer:" and the letter.
    checks:
      - {type: choice, value: B}

  - id: date
    group: format
    prompt: Write 5 March 2024 in the form YYYY-MM-DD.
    checks:
      - {type: regex, value: '\b2024-03-05\b'}

  - id: record
    group: format
    prompt: 'Reply with JSON alone: an object whose "colour" is the colour of a ripe banana.'
    checks:
      - type: json
        schema: {type: object, required: [colour], properties: {colour: {type: string}}}
