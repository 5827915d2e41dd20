title: GSM8K
description: Grade-school word problems, by Cobbe and others at OpenAI (MIT licence).
reader: gsm8k
prompt: |-
  {{ question }}

  Work it out step by step. End with a line of #### and the number.
example_reply: "{{ answer }}"
params: {temperature: 0, max_tokens: 1024}
checks:
  - {type: number, value: "{{ answer.rpartition('####')[2].strip() }}"}
