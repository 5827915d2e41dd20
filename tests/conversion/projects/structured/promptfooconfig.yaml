description: Answers that promptfoo parses
prompts: ['Say <<{{say}}>>']
providers:
  - id: openai:gpt-4o-mini
    config:
      response_format: {type: json_schema, json_schema: {name: count, schema: {type: object}}}
tests:
  - vars: {say: ['{"n":2}', '{"n":0}']}
    assert: [{type: python, value: 'output["n"] > 1'}, {type: equals, value: {n: 2}}]
