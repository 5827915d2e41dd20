title: MT-Bench
description: Two-turn conversations graded by a judge, by Zheng and others at LMSYS (Apache-2.0).
reader: mt-bench
prompt: "{{ first }}"
follow_ups: ["{{ second }}"]
params: {temperature: 0, max_tokens: 1024}
checks:
  - &graded
    type: judge
    rubric: >-
      How well does the reply serve the user's latest message? Weigh whether it is right, does what was asked, and is
      clear. Length earns nothing. If there is a reference answer, a reply that contradicts it scores low.
    scale: 10
    turn: 1
    reference: "{{ first_reference }}"
  - <<: *graded
    turn: 2
    reference: "{{ second_reference }}"
