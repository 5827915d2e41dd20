system: Be brief.
items:
- id: q0
  group: even
  prompt: What is 0 + 1?
  checks:
  - type: number
    value: 1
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
- id: q4
  group: even
  prompt: What is 4 + 1?
  checks:
  - type: number
    value: 5
- id: q5
  group: odd
  prompt: What is 5 + 1?
  checks:
  - type: number
    value: 6
- id: q6
  group: even
  prompt: What is 6 + 1?
  checks:
  - type: number
    value: 7
- id: q7
  group: odd
  prompt: What is 7 + 1?
  checks:
  - type: number
    value: 8
