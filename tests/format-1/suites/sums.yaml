system: Be brief.
items:
- id: q0
  group: even
  prompt: What is 0 + 1?
  checks:
  - type: number
    value: 1
  must_pass: true
- id: q1
  group: odd
  prompt: What is 1 + 1?
  checks:
  - type: number
    value: 2
- id: q2
  group: even
  prompt: What is 2 + 1?
  checks:
  - type: number
    value: 3
- id: q3
  group: odd
  prompt: What is 3 + 1?
  checks:
  - type: number
    value: 4
repeats: 2
