title: Arithmetic
description: Whole-number sums and one-line word problems. The answer is the last number in the reply.
system: You are a helpful assistant.
params: {temperature: 0, max_tokens: 32}
dataset: arithmetic.csv
prompt: "{{ question }}"
checks:
  - {type: number, value: "{{ answer }}"}
