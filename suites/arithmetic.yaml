title: Arithmetic
description: Whole-number sums and one-line word problems. The answer is the last number in the reply.
system: Give only the final answer. Do not explain.
params: {temperature: 0, max_tokens: 32}
dataset: arithmetic.csv
prompt: "{{ question }}"
checks:
  - {type: number, value: "{{ answer }}"}
