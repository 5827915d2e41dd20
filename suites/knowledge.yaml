title: Everyday knowledge
description: Short questions on capitals, science and words, some of them multiple choice.
system: Give only the final answer. Do not explain.
params: {temperature: 0, max_tokens: 32}
items:
  - id: capital-france
    group: capitals
    prompt: What is the capital of France?
    checks: [{type: contains, value: Paris, ignore_case: true}]
  - id: capital-japan
    group: capitals
    prompt: What is the capital of Japan?
    checks: [{type: contains, value: Tokyo, ignore_case: true}]
  - id: capital-canada
    group: capitals
    prompt: What is the capital of Canada?
    checks: [{type: contains, value: Ottawa, ignore_case: true}]
  - id: capital-australia
    group: capitals
    prompt: What is the capital of Australia?
    checks: [{type: contains, value: Canberra, ignore_case: true}]
  - id: capital-egypt
    group: capitals
    prompt: What is the capital of Egypt?
    checks: [{type: contains, value: Cairo, ignore_case: true}]
  - id: capital-peru
    group: capitals
    prompt: What is the capital of Peru?
    checks: [{type: contains, value: Lima, ignore_case: true}]
  - id: capital-kenya
    group: capitals
    prompt: What is the capital of Kenya?
    checks: [{type: contains, value: Nairobi, ignore_case: true}]
  - id: capital-norway
    group: capitals
    prompt: What is the capital of Norway?
    checks: [{type: contains, value: Oslo, ignore_case: true}]
  - id: capital-turkey
    group: capitals
    prompt: What is the capital of Turkey?
    checks: [{type: contains, value: Ankara, ignore_case: true}]
  - id: capital-vietnam
    group: capitals
    prompt: What is the capital of Vietnam?
    checks: [{type: contains, value: Hanoi, ignore_case: true}]
  - id: capital-nigeria
    group: capitals
    prompt: What is the capital of Nigeria?
    checks: [{type: contains, value: Abuja, ignore_case: true}]
  - id: capital-morocco
    group: capitals
    prompt: What is the capital of Morocco?
    checks: [{type: contains, value: Rabat, ignore_case: true}]
  - id: capital-new-zealand
    group: capitals
    prompt: What is the capital of New Zealand?
    checks: [{type: contains, value: Wellington, ignore_case: true}]
  - id: capital-slovenia
    group: capitals
    prompt: What is the capital of Slovenia?
    checks: [{type: contains, value: Ljubljana, ignore_case: true}]
  - id: capital-uruguay
    group: capitals
    prompt: What is the capital of Uruguay?
    checks: [{type: contains, value: Montevideo, ignore_case: true}]
  - id: capital-ghana
    group: capitals
    prompt: What is the capital of Ghana?
    checks: [{type: contains, value: Accra, ignore_case: true}]
  - id: symbol-gold
    group: science
    prompt: What is the chemical symbol for gold?
    checks: [{type: regex, value: '\bAu\b'}]
  - id: symbol-iron
    group: science
    prompt: What is the chemical symbol for iron?
    checks: [{type: regex, value: '\bFe\b'}]
  - id: symbol-sodium
    group: science
    prompt: What is the chemical symbol for sodium?
    checks: [{type: regex, value: '\bNa\b'}]
  - id: symbol-tin
    group: science
    prompt: What is the chemical symbol for tin?
    checks: [{type: regex, value: '\bSn\b'}]
  - id: largest-planet
    group: science
    prompt: Which planet in the Solar System is the largest?
    checks: [{type: regex, value: '\bJupiter\b', ignore_case: true}]
  - id: nearest-planet
    group: science
    prompt: Which planet is closest to the Sun?
    checks: [{type: regex, value: '\bMercury\b', ignore_case: true}]
  - id: hottest-planet
    group: science
    prompt: Which planet has the hottest surface?
    checks: [{type: regex, value: '\bVenus\b', ignore_case: true}]
  - id: air-gas
    group: science
    prompt: Which gas makes up most of the air?
    checks: [{type: regex, value: '\bnitrogen\b', ignore_case: true}]
  - id: lightest-element
    group: science
    prompt: Which element is the lightest?
    checks: [{type: regex, value: '\bhydrogen\b', ignore_case: true}]
  - id: insulin-organ
    group: science
    prompt: Which organ makes insulin?
    checks: [{type: regex, value: '\bpancreas\b', ignore_case: true}]
  - id: green-pigment
    group: science
    prompt: Which pigment makes leaves green?
    checks: [{type: regex, value: '\bchlorophyll\b', ignore_case: true}]
  - id: resistance-unit
    group: science
    prompt: What is the unit of electrical resistance?
    checks: [{type: regex, value: '\bohms?\b', ignore_case: true}]
  - id: spider-legs
    group: science
    prompt: How many legs does a spider have?
    checks: [{type: regex, value: '\b(8|eight)\b', ignore_case: true}]
  - id: insect-legs
    group: science
    prompt: How many legs does an insect have?
    checks: [{type: regex, value: '\b(6|six)\b', ignore_case: true}]
  - id: heart-chambers
    group: science
    prompt: How many chambers does the human heart have?
    checks: [{type: regex, value: '\b(4|four)\b', ignore_case: true}]
  - id: mars-moons
    group: science
    prompt: How many moons does Mars have?
    checks: [{type: regex, value: '\b(2|two)\b', ignore_case: true}]
  - id: plural-mouse
    group: words
    prompt: What is the plural of "mouse"?
    checks: [{type: regex, value: '\bmice\b', ignore_case: true}]
  - id: plural-child
    group: words
    prompt: What is the plural of "child"?
    checks: [{type: regex, value: '\bchildren\b', ignore_case: true}]
  - id: plural-goose
    group: words
    prompt: What is the plural of "goose"?
    checks: [{type: regex, value: '\bgeese\b', ignore_case: true}]
  - id: plural-tooth
    group: words
    prompt: What is the plural of "tooth"?
    checks: [{type: regex, value: '\bteeth\b', ignore_case: true}]
  - id: plural-ox
    group: words
    prompt: What is the plural of "ox"?
    checks: [{type: regex, value: '\boxen\b', ignore_case: true}]
  - id: plural-knife
    group: words
    prompt: What is the plural of "knife"?
    checks: [{type: regex, value: '\bknives\b', ignore_case: true}]
  - id: past-go
    group: words
    prompt: What is the simple past tense of "go"?
    checks: [{type: regex, value: '\bwent\b', ignore_case: true}]
  - id: past-teach
    group: words
    prompt: What is the simple past tense of "teach"?
    checks: [{type: regex, value: '\btaught\b', ignore_case: true}]
  - id: past-swim
    group: words
    prompt: What is the simple past tense of "swim"?
    checks: [{type: regex, value: '\bswam\b', ignore_case: true}]
  - id: past-bring
    group: words
    prompt: What is the simple past tense of "bring"?
    checks: [{type: regex, value: '\bbrought\b', ignore_case: true}]
  - id: past-freeze
    group: words
    prompt: What is the simple past tense of "freeze"?
    checks: [{type: regex, value: '\bfroze\b', ignore_case: true}]
  - id: french-cat
    group: words
    prompt: What is the French word for "cat"?
    checks: [{type: regex, value: '\bchat(te)?\b', ignore_case: true}]
  - id: spanish-water
    group: words
    prompt: What is the Spanish word for "water"?
    checks: [{type: regex, value: '\bagua\b', ignore_case: true}]
  - id: german-book
    group: words
    prompt: What is the German word for "book"?
    checks: [{type: regex, value: '\bBuch\b', ignore_case: true}]
  - id: french-apple
    group: words
    prompt: What is the French word for "apple"?
    checks: [{type: regex, value: '\bpomme\b', ignore_case: true}]
  - id: italian-dog
    group: words
    prompt: What is the Italian word for "dog"?
    checks: [{type: regex, value: '\bcane\b', ignore_case: true}]
  - id: pick-mammal
    group: multiple-choice
    prompt: "Which is a mammal?\nA. shark\nB. trout\nC. whale\nD. crab\nGive the letter."
    checks: [{type: choice, value: C}]
  - id: pick-metal
    group: multiple-choice
    prompt: "Which is a metal?\nA. copper\nB. glass\nC. wood\nD. rubber\nGive the letter."
    checks: [{type: choice, value: A}]
  - id: pick-prime
    group: multiple-choice
    prompt: "Which is a prime number?\nA. 9\nB. 15\nC. 21\nD. 13\nGive the letter."
    checks: [{type: choice, value: D}]
  - id: pick-ocean
    group: multiple-choice
    prompt: "Which ocean is the largest?\nA. Arctic\nB. Pacific\nC. Indian\nD. Atlantic\nGive the letter."
    checks: [{type: choice, value: B}]
  - id: pick-strings
    group: multiple-choice
    prompt: "Which instrument has strings?\nA. flute\nB. cello\nC. trumpet\nD. drum\nGive the letter."
    checks: [{type: choice, value: B}]
  - id: pick-bird
    group: multiple-choice
    prompt: "Which is a bird?\nA. bat\nB. moth\nC. otter\nD. heron\nGive the letter."
    checks: [{type: choice, value: D}]
  - id: pick-verb
    group: multiple-choice
    prompt: "Which word is a verb?\nA. write\nB. happy\nC. slowly\nD. under\nGive the letter."
    checks: [{type: choice, value: A}]
  - id: pick-triangle
    group: multiple-choice
    prompt: "Which shape has three sides?\nA. square\nB. hexagon\nC. triangle\nD. circle\nGive the letter."
    checks: [{type: choice, value: C}]
  - id: pick-longest
    group: multiple-choice
    prompt: "Which unit is the longest?\nA. metre\nB. inch\nC. foot\nD. kilometre\nGive the letter."
    checks: [{type: choice, value: D}]
  - id: pick-africa
    group: multiple-choice
    prompt: "Which country is in Africa?\nA. Nepal\nB. Chile\nC. Senegal\nD. Poland\nGive the letter."
    checks: [{type: choice, value: C}]
  - id: pick-star
    group: multiple-choice
    prompt: "Which is a star?\nA. Mars\nB. Sirius\nC. Titan\nD. Pluto\nGive the letter."
    checks: [{type: choice, value: B}]
  - id: pick-liquid
    group: multiple-choice
    prompt: "Which is liquid at room temperature?\nA. mercury\nB. iron\nC. oxygen\nD. salt\nGive the letter."
    checks: [{type: choice, value: A}]
  - id: pick-short-month
    group: multiple-choice
    prompt: "Which month has the fewest days?\nA. February\nB. June\nC. March\nD. October\nGive the letter."
    checks: [{type: choice, value: A}]
  - id: pick-even
    group: multiple-choice
    prompt: "Which number is even?\nA. 7\nB. 14\nC. 11\nD. 23\nGive the letter."
    checks: [{type: choice, value: B}]
  - id: pick-reptile
    group: multiple-choice
    prompt: "Which is a reptile?\nA. frog\nB. salmon\nC. gecko\nD. rabbit\nGive the letter."
    checks: [{type: choice, value: C}]
  - id: pick-citrus
    group: multiple-choice
    prompt: "Which is a citrus fruit?\nA. plum\nB. pear\nC. grape\nD. lime\nGive the letter."
    checks: [{type: choice, value: D}]
