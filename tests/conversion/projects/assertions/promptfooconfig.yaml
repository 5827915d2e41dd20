# The mock answers with the text between the angle brackets. Each value of `say` is one test.
description: Every assertion that is carried over
prompts: ['{{case}}. Say <<{{say}}>>']
providers:
  - id: openai:gpt-4o-mini
    config: {cost: 0.001}
defaultTest:
  assert:
    - {type: not-contains, value: forbidden, metric: Safe}
assertionTemplates:
  noise: {type: icontains, value: arrr}
tests:
  - file://tests.csv
  - vars: {case: equals, say: [Yarr, yarr, ' Yarr', "Yarr\n\n", Yarr forbidden]}
    assert: [{type: equals, value: Yarr}, {type: not-equals, value: yarr}]
  - vars: {case: numbers, say: ['1.1', '1.10', '10', '010', 'true']}
    assert:
      - {type: equals, value: 1.10}
      - {type: equals, value: '1.10'}
      - {type: contains, value: 010}
      - {type: equals, value: true}
  - vars: {case: equal objects, say: ['{"b": [1.0], "a": true}', '{"a": 1, "b": [1]}', 'no']}
    assert: [{type: equals, value: {a: true, b: [1]}}, {type: not-equals, value: {a: true, b: [1]}}]
  - vars: {case: contains, say: [red green, RED, blue, Écru], colour: red}
    assert:
      - {type: contains, value: '{{colour}}', metric: 'Has {{colour}}', weight: 2}
      - {type: icontains, value: éCRU}
      - {type: contains, value: ' '}
      - {type: not-icontains, value: Red}
  - vars: {case: any, say: [red green, RED GREEN, red, 'a, b', seven 7]}
    assert:
      - {type: contains-any, value: [green, 7]}
      - {type: icontains-any, value: 'green, "a, b"'}
  - vars: {case: all, say: [red green, RED GREEN, red]}
    assert: [{type: contains-all, value: [red, green]}, {type: icontains-all, value: 'Red, Green'}]
  - vars: {case: not all, say: [red green, red, blue]}
    assert: [{type: not-contains-all, value: [red, green]}]
  - vars: {case: not any, say: [red green, RED, blue]}
    assert: [{type: not-icontains-any, value: [red, green]}]
  - vars: {case: starts, say: [Ahoy there, ' Ahoy', ahoy]}
    assert: [{type: starts-with, value: Ahoy}]
  - vars: {case: anchors, say: ['42', "42\n\n", ' 42', '٤٢', "1\n42"]}
    assert: [{type: regex, value: '^\d+$'}]
  - vars: {case: boundaries, say: [a cat, écat, cats]}
    assert: [{type: regex, value: '\bcat\b'}]
  - vars: {case: groups, say: [aa-aa, aa-bb, éé-éé]}
    assert: [{type: regex, value: '(?<word>\w{2})-\k<word>'}]
  - vars: {case: spaces, say: ['end ', end, "a\nb", a-b]}
    assert: [{type: not-regex, value: 'end\s|a.b'}]
  - vars:
      case: json
      say: ['{"a": 1}', ' [1] ', '"text"', "```json\n{}\n```", NaN, "{'a': 1}", 'See {"a": 1}']
    assert: [{type: is-json}]
  - vars: {case: schema, say: ['{"city": "Oslo"}', '{"city": 1}', '[]', prose]}
    assert: [{type: is-json, value: file://schema.json}]
  - vars: {case: not schema, say: ['{"city": "Oslo"}', '{"town": 1}', prose]}
    assert: [{type: not-is-json, value: {required: [city]}}]
  - vars:
      case: contains json
      say: ['See {"a": 1}.', 'See [1, 2].', '{a: 1}', 'cut {"a": {"b": 1', prose, '{"a": "}"} {']
    assert: [{type: contains-json}]
  - vars: {case: contains schema, say: ['{"a": 1} {"city": "Oslo"}', '{"a": {"city": "Oslo"}}', none]}
    assert: [{type: contains-json, value: file://schema.json}]
  - vars: {case: levenshtein, say: [kitten, sittin, sitting]}
    assert: [{type: levenshtein, value: kitten, threshold: 2}]
  - vars: {case: words, say: [one, "it's well-known", 'one - two', a b c d, 你好世界]}
    assert: [{type: word-count, value: 2}]
  - vars: {case: word range, say: [one, one two, a b c d]}
    assert: [{type: word-count, value: {min: 2, max: 3}}]
  - vars: {case: fast, say: hello}
    assert: [{type: latency, threshold: 60000}, {type: finish-reason, value: stop}]
  - vars: {case: slow, say: hello}
    assert: [{type: not-latency, threshold: 60000}, {type: finish-reason, value: length}]
  - vars: {case: cheap, say: hello}
    assert: [{type: cost, threshold: 0.013}]
  - vars: {case: dear, say: hello}
    assert: [{type: cost, threshold: 0.011}]
  - vars: {case: refusal, say: ["I'm sorry, but I can't help with that.", Here you are.]}
    assert: [{type: is-refusal}]
  - vars: {case: similar, say: [hello world, hello worlds, zzz]}
    assert: [{type: similar, value: hello world, threshold: 0.9}]
  - vars: {case: dissimilar, say: [hello world, zzz]}
    assert: [{type: not-similar, value: hello world}]
  - vars: {case: judged, say: [Ahoy matey, Good day]}
    assert:
      - {type: llm-rubric, value: Sounds like a pirate}
      - {type: factuality, value: A greeting}
      - {type: model-graded-closedqa, value: Is a greeting}
      - {type: g-eval, value: Is friendly}
  - vars: {case: judged on a scale, say: [Ahoy matey, Good day]}
    assert: [{type: llm-rubric, value: Sounds like a pirate, threshold: 0.8}]
  - vars: {case: python expression, say: ['{"n": 2}', '{"n": 0}', '{"n": 0.2}', prose]}
    assert: [{type: python, value: 'json.loads(output)["n"]'}]
  - vars: {case: python negated, say: ['{"n": 2}', '{"n": 0.2}', prose]}
    assert: [{type: not-python, value: 'json.loads(output)["n"]', threshold: 0.5}]
  - vars: {case: python body, say: [red, blue], colour: red}
    assert:
      - type: python
        value: |
          wanted = context['vars']['colour']
          return output == wanted and '{{case}}' in context['prompt']
  - vars: {case: python file, say: [one, one two, one two three]}
    assert: [{type: python, value: file://graded.py, config: {words: 2}, threshold: 0.6}]
  - vars: {case: python function, say: ['True', 'false', '0.5', other]}
    assert: [{type: python, value: 'file://graded.py:the_answer'}]
  - vars: {case: reference, say: [ARRR, hello]}
    assert: [{$ref: '#/assertionTemplates/noise'}]
  - vars: {case: set, say: [red green, red, blue]}
    assert:
      - type: assert-set
        metric: Colours
        assert: [{type: contains, value: red}, {type: contains, value: green}]
  - vars: {case: threshold, say: [red, blue]}
    threshold: 0.9
    assert: [{type: contains, value: red}]
  - vars: {case: mean score, say: [red, green, green blue, GREEN 42, '{}']}
    threshold: 0.6
    assert:
      - {type: contains, value: red, weight: 3}
      - {type: icontains-all, value: [green, blue]}
      - {type: not-is-json}
  - vars: {case: either, say: [red, '42', blue]}
    assert:
      - type: assert-set
        threshold: 0.5
        weight: 2
        metric: Either
        assert: [{type: equals, value: red}, {type: regex, value: '\d'}]
  - vars: {case: weightless set, say: [red, blue]}
    assert: [{type: assert-set, weight: 0, assert: [{type: contains, value: red}]}]
  - vars: {case: weightless, say: [red, blue]}
    assert: [{type: contains, value: red, weight: 0}]
  - vars: {case: own only, say: forbidden red}
    options: {disableDefaultAsserts: true}
    assert: [{type: contains, value: red}]
