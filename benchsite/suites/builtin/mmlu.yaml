title: MMLU
description: Multiple-choice questions by subject, by Hendrycks and others (MIT licence).
reader: mmlu
system: 'These questions are about {{ subject }}. Reply with "Answer:" and the letter of the right option.'
prompt: |-
  {{ question }}
  A. {{ a }}
  B. {{ b }}
  C. {{ c }}
  D. {{ d }}
example_reply: "Answer: {{ answer }}"
params: {temperature: 0, max_tokens: 1024}
checks:
  - {type: choice, value: "{{ answer }}", options: ABCD}
