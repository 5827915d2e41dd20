description: Prompts and variables
env: {SHOP: Acme}
prompts:
  - 'Plain {{topic}} for {{Reader}}{{missing}} and {{ user.name }}'
  - file://several.txt
  - {id: file://chat.json, label: chat, config: {temperature: 0.5}}
  - file://chat.yaml
  - file://loop.json
  - file://page.md
  - 'Lists: {{ numbers }} {{ user | dump }} {{ numbers.length }} {{ price }} {{ ok }} {{ env.SHOP }}'
  - '{# unseen #}{% if ok %}Yes{% elseif price == "2" %}Two{% else %}No{% endif %} {{ topic | upper }}'
  - 'Slip {topic} and {{ other | default("nothing") }} {% for k, v in user %}{{k}}={{v}}{% endfor %}'
  - 'Unclosed {{ topic'
providers: [openai:gpt-4o-mini]
defaultTest:
  vars: {Reader: children, user: {name: Ann}, numbers: [1, 2.0], price: 2.0, ok: true}
  assert: [{type: icontains, value: a}]
tests:
  - vars: {topic: [cats, "a \"quoted\"\nline\n"], Reader: [adults, 'no']}
  - vars: {topic: 'all about {{animal}}', animal: dogs, ok: false, numbers: [], other: some}
  - vars: {topic: '{{ undefined_here }}', price: 007}
  - vars: {topic: file://cases/*.txt}
  - vars: {topic: settings}
    options: {max_tokens: 9}
  - file://cases/*.{yaml,jsonl}
scenarios:
  - config: [{vars: {Reader: pirates}}, {vars: {Reader: poets}}]
    tests: [{vars: {topic: the sea}, assert: [{type: contains, value: Ahoy}]}]
