title: BFCL
description: Single-turn function calls from the Berkeley Function Calling Leaderboard, by the Gorilla project (Apache-2.0).
reader: bfcl
prompt: "{{ question }}"
params: {temperature: 0, max_tokens: 1024}
