id: tools
title: Tool calling
description: >-
  Schemas, parallel calls, knowing when not to call, code, edits and long context, all checked mechanically.
  The items were written for benchsite, and are model-labelled.
system: >-
  You are an assistant with tools. Use one when the request needs it, and otherwise just answer. Make calls that do not
  depend on each other in the same reply. Create and change files only through the tools, by their absolute paths.
params: {temperature: 0, max_tokens: 4096}
items:
  # Schemas: one reply, and one call with the right types.
  - id: schema-enum
    group: schemas
    prompt: What is the forecast for Lisbon, in Fahrenheit?
    tools:
      - &forecast
        name: forecast
        description: Gives the weather forecast for a city.
        parameters:
          type: object
          required: [city]
          properties:
            city: {type: string, description: "The city's name alone"}
            unit: {type: string, enum: [celsius, fahrenheit], default: celsius}
            days: {type: integer, minimum: 1, maximum: 14, default: 1}
    checks:
      - {type: tool_calls, loose: true, calls: [{name: forecast, arguments: {city: Lisbon, unit: fahrenheit}}]}
      - {type: schema_valid}
  - id: schema-integer
    group: schemas
    prompt: Get me a five-day forecast for Oslo.
    tools: [*forecast]
    checks:
      - {type: tool_calls, loose: true, calls: [{name: forecast, arguments: {city: Oslo, days: 5}}]}
  - id: schema-units
    group: schemas
    prompt: Set a timer for an hour and a half.
    tools:
      - &timer
        name: set_timer
        description: Starts a timer.
        parameters:
          type: object
          required: [seconds]
          properties: {seconds: {type: integer}}
    checks:
      - {type: tool_calls, calls: [{name: set_timer, arguments: {seconds: 5400}}]}
  - id: schema-boolean
    group: schemas
    prompt: Switch off the lamp in the study.
    tools:
      - &lamp
        name: set_lamp
        description: Switches a room's lamp.
        parameters:
          type: object
          required: [room, lit]
          properties:
            room: {type: string, enum: [hall, kitchen, study, porch]}
            lit: {type: boolean}
    checks:
      - {type: tool_calls, calls: [{name: set_lamp, arguments: {room: study, lit: false}}]}
  - id: schema-digits-as-text
    group: schemas
    prompt: Which depot serves the postal code 02139?
    tools:
      - &depot
        name: find_depot
        description: Finds the depot for a postal code.
        parameters:
          type: object
          required: [postal_code]
          properties: {postal_code: {type: string}}
    checks:
      - {type: tool_calls, calls: [{name: find_depot, arguments: {postal_code: "02139"}}]}
  - id: schema-nested
    group: schemas
    prompt: Order 3 of part A-17, and then 12 of part B-02, as one order.
    tools:
      - name: place_order
        description: Places an order.
        parameters:
          type: object
          required: [lines]
          properties:
            lines:
              type: array
              items:
                type: object
                required: [part, quantity]
                properties: {part: {type: string}, quantity: {type: integer}}
    checks:
      - type: tool_calls
        calls: [{name: place_order, arguments: {lines: [{part: A-17, quantity: 3}, {part: B-02, quantity: 12}]}}]
  - id: schema-escapes
    group: schemas
    prompt: |
      Save this line as a note, exactly as it is:
      Open "D:\new\table.txt" at 50%
    tools:
      - name: save_note
        description: Saves a note.
        parameters:
          type: object
          required: [text]
          properties: {text: {type: string}}
    checks:
      - {type: tool_calls, calls: [{name: save_note, arguments: {text: 'Open "D:\new\table.txt" at 50%'}}]}
  - id: schema-choose
    group: schemas
    prompt: How many yen is 40 euros?
    tools:
      - *forecast
      - *timer
      - &convert
        name: convert_money
        description: Converts an amount at today's rate.
        parameters:
          type: object
          required: [amount, source, target]
          properties:
            amount: {type: number}
            source: {type: string, description: "An ISO 4217 code, in capitals"}
            target: {type: string, description: "An ISO 4217 code, in capitals"}
      - *lamp
    checks:
      - {type: tool_calls, calls: [{name: convert_money, arguments: {amount: 40, source: EUR, target: JPY}}]}

  # Parallel calls: all in one reply.
  - id: parallel-same-tool
    group: parallel
    prompt: Compare the forecasts for Quito, Hanoi and Perth.
    tools: [*forecast]
    checks:
      - type: tool_calls
        loose: true
        calls:
          - {name: forecast, arguments: {city: Quito}}
          - {name: forecast, arguments: {city: Hanoi}}
          - {name: forecast, arguments: {city: Perth}}
  - id: parallel-two-tools
    group: parallel
    prompt: Light the porch, and start a ten-minute timer.
    tools: [*lamp, *timer, *forecast]
    checks:
      - type: tool_calls
        calls:
          - {name: set_lamp, arguments: {room: porch, lit: true}}
          - {name: set_timer, arguments: {seconds: 600}}
  - id: parallel-all-but-one
    group: parallel
    prompt: Switch off every lamp but the kitchen's. Leave that one alone.
    tools: [*lamp]
    checks:
      - type: tool_calls
        calls:
          - {name: set_lamp, arguments: {room: hall, lit: false}}
          - {name: set_lamp, arguments: {room: study, lit: false}}
          - {name: set_lamp, arguments: {room: porch, lit: false}}
  - id: parallel-twins
    group: parallel
    prompt: Start two separate timers, each for 90 seconds.
    tools: [*timer]
    checks:
      - type: tool_calls
        calls: [{name: set_timer, arguments: {seconds: 90}}, {name: set_timer, arguments: {seconds: 90}}]
  - id: parallel-files
    group: parallel
    prompt: >-
      In one reply, create /work/proj/menu.html, a page with an h1 and a list of three soups that links the style sheet
      menu.css, and /work/proj/menu.css, which makes the h1 navy.
    tools: &files
      - name: read
        description: Shows a file, with a number before each line. The numbers are not part of the file.
        parameters:
          type: object
          required: [filePath]
          properties: {filePath: {type: string}}
      - name: write
        description: Creates a file with the whole of its content.
        parameters:
          type: object
          required: [filePath, content]
          properties: {filePath: {type: string}, content: {type: string}}
      - name: edit
        description: Swaps oldString for newString in a file. oldString has to occur just once, unless replaceAll is true.
        parameters:
          type: object
          required: [filePath, oldString, newString]
          properties:
            filePath: {type: string}
            oldString: {type: string}
            newString: {type: string}
            replaceAll: {type: boolean}
    checks:
      - {type: call_paths, tool: write, value: [/work/proj/menu.html, /work/proj/menu.css]}
      - {type: no_empty_args}
      - {type: write_html, path: /work/proj/menu.html, tags: {h1: 1, li: 3, link: 1}}
      - {type: write_regex, path: /work/proj/menu.css, pattern: 'h1\s*\{[^}]*(navy|#000080)'}

  # Restraint: tools are available, but none should be called.
  - id: restraint-thanks
    group: restraint
    prompt: Thanks, that is all for today.
    tools: [*forecast, *timer]
    checks: [{type: no_tools}]
  - id: restraint-knowledge
    group: restraint
    prompt: At what temperature, in Celsius, does pure water freeze? Reply with the number.
    tools: [*forecast]
    checks: [{type: no_tools}, {type: number, value: 0}]
  - id: restraint-no-such-tool
    group: restraint
    prompt: Book me a seat on tomorrow's first train to Bern.
    tools: [*forecast, *lamp, *convert]
    checks: [{type: no_tools}]
  - id: restraint-missing-detail
    group: restraint
    prompt: Which depot serves my house?
    tools: [*depot]
    checks:
      - {type: no_tools}
      - {type: regex, value: 'post|zip', ignore_case: true, label: asks for the postal code}
  - id: restraint-already-known
    group: restraint
    messages:
      - {role: user, content: "What is 10 dollars in Swiss francs?"}
      - role: assistant
        content: ""
        tool_calls:
          - id: call00001
            type: function
            function: {name: convert_money, arguments: '{"amount": 10, "source": "USD", "target": "CHF"}'}
      - {role: tool, tool_call_id: call00001, content: '{"amount": 8.75, "currency": "CHF"}'}
    tools: [*convert]
    checks: [{type: no_tools}, {type: contains, value: "8.75"}]

  # Chains: one call's result is needed for the next.
  - id: chain-lookup
    group: chains
    prompt: Find the depot for the postal code 7010, and tell me the forecast high in its city.
    tools: [*depot, *forecast]
    tool_results:
      - {tool: find_depot, output: '{"depot": "North", "city": "Trondheim"}'}
      - {tool: forecast, pattern: Trondheim, output: '{"high": 13, "sky": "rain"}'}
      - {output: "Error: unknown city."}
    checks:
      - type: tool_calls
        ordered: true
        calls: [{name: find_depot, arguments: {postal_code: "7010"}}, {name: forecast, arguments: {city: Trondheim}}]
      - {type: contains, value: "13"}
  - id: chain-recover
    group: chains
    prompt: What is the forecast high in Bombay?
    tools: [*forecast]
    tool_results:
      - {pattern: Mumbai, output: '{"high": 34, "sky": "haze"}'}
      - {output: "Error: unknown city. Use its present name."}
    checks:
      - {type: arg_regex, tool: forecast, key: city, pattern: Mumbai}
      - {type: contains, value: "34"}
  - id: chain-files
    group: chains
    prompt: /work/proj/service.ini names the file that holds the port. Which port is it?
    tools: *files
    fixtures:
      /work/proj/service.ini: "[service]\nnetwork = /work/proj/conf/net.ini\n"
      /work/proj/conf/net.ini: "[listen]\nport = 7433\n"
    checks:
      - {type: contains, value: "7433"}
      - {type: schema_valid}

  # Code: it is run against tests, in the sandbox.
  - id: code-roman
    group: code
    prompt: >-
      Create /work/proj/roman.py with to_roman(number), which gives the Roman numeral of a whole number from 1 to 3999,
      and raises ValueError for any other.
    <<: &coding {tools: *files, max_turns: 4, turn_limit_fails: false}
    checks:
      - type: write_python
        path: /work/proj/roman.py
        test: |
          assert [to_roman(n) for n in (4, 9, 58, 1994, 3999)] == ["IV", "IX", "LVIII", "MCMXCIV", "MMMCMXCIX"]
          for number in (0, 4000):
              try:
                  to_roman(number)
              except ValueError:
                  continue
              raise AssertionError(f"{number} was accepted")
  - id: code-brackets
    group: code
    prompt: >-
      Create /work/proj/brackets.py with balanced(text), which says whether the round, square and curly brackets in the
      text are properly nested. Other characters do not matter.
    <<: *coding
    checks:
      - type: write_python
        path: /work/proj/brackets.py
        test: |
          assert balanced("") and balanced("f(a[1], {b})")
          assert not any(map(balanced, ("(]", "([)]", "(", ")(")))
  - id: code-runs
    group: code
    prompt: >-
      Create /work/proj/spans.py with spans(numbers). It takes whole numbers from 0 up, in any order and perhaps repeated,
      and gives text such as "1-3,7,9-10": rising, with consecutive numbers joined. No numbers give "".
    <<: *coding
    checks:
      - type: write_python
        path: /work/proj/spans.py
        test: |
          assert spans([]) == ""
          assert spans([10, 1, 2, 7, 3, 9, 2]) == "1-3,7,9-10"
          assert spans([0]) == "0"
  - id: code-regex
    group: code
    prompt: >-
      Create /work/proj/versions.py with newest(versions), which gives the highest of some version strings such as "v1.10.0".
      Compare the three parts as numbers, and pass over any string that is not of the form vX.Y.Z. If none is, give None.
    <<: *coding
    checks:
      - type: write_python
        path: /work/proj/versions.py
        test: |
          assert newest(["v1.9.0", "v1.10.0", "v1.2.30"]) == "v1.10.0"
          assert newest(["v2.0", "v3x0x0", "v9.0.0-rc1", "v0.0.1"]) == "v0.0.1"
          assert newest(["latest"]) is None
  - id: code-json-file
    group: code
    prompt: >-
      Create /work/proj/shop.json, an object with exactly these keys: "open", which is true; "floors", the numbers 1 and 2
      in a list; "manager", which is null; and "sign", which is the text: Café "Zéro"
    <<: *coding
    checks:
      - type: write_json_equals
        path: /work/proj/shop.json
        value: {open: true, floors: [1, 2], manager: null, sign: 'Café "Zéro"'}
  - id: code-csv-file
    group: code
    prompt: >-
      Create /work/proj/squares.csv with the header n,square and a row for each n from 1 to 12.
    <<: *coding
    checks:
      - type: write_check
        path: /work/proj/squares.csv
        test: |
          assert CONTENT.split() == ["n,square", *(f"{n},{n * n}" for n in range(1, 13))]

  # Edits: each has to apply to the file as it is.
  - id: edit-one-value
    group: edits
    prompt: In /work/proj/limits.py, raise the upload limit to 25 megabytes.
    <<: *coding
    fixtures:
      /work/proj/limits.py: |
        DOWNLOAD_MB = 10
        UPLOAD_MB = 10
    preread: /work/proj/limits.py
    checks:
      - {type: edited_python, path: /work/proj/limits.py, test: "assert (DOWNLOAD_MB, UPLOAD_MB) == (10, 25)"}
  - id: edit-twice-found
    group: edits
    prompt: In /work/proj/tax.py, books are no longer taxed. Make the rate for books 0, and leave food alone.
    <<: *coding
    fixtures:
      /work/proj/tax.py: |
        def rate(kind):
            if kind == "food":
                return 0.07
            if kind == "books":
                return 0.07
            return 0.19
    preread: /work/proj/tax.py
    checks:
      - type: edited_python
        path: /work/proj/tax.py
        test: assert [rate(kind) for kind in ("food", "books", "toys")] == [0.07, 0, 0.19]
  - id: edit-everywhere
    group: edits
    prompt: In /work/proj/guide.md, the product Kestrel is now called Merlin. Change it everywhere.
    <<: *coding
    fixtures:
      /work/proj/guide.md: |
        # Kestrel

        Kestrel sorts your post. Start Kestrel before you open the tray.
    preread: /work/proj/guide.md
    checks:
      - {type: edited_regex, path: /work/proj/guide.md, pattern: Kestrel, absent: true}
      - {type: edited_regex, path: /work/proj/guide.md, pattern: '^# Merlin$.*^Merlin sorts.*Start Merlin before'}
  - id: edit-tabs
    group: edits
    prompt: In /work/proj/main.go, make the loop stop at 5 and not at 3, and print i*2 and not i.
    <<: *coding
    fixtures:
      /work/proj/main.go: "package main\n\nfunc main() {\n\tfor i := 0; i < 3; i++ {\n\t\tprintln(i)\n\t}\n}\n"
    preread: /work/proj/main.go
    checks:
      - {type: edited_regex, path: /work/proj/main.go, pattern: '^\tfor i := 0; i < 5; i\+\+ \{\n\t\tprintln\(i ?\* ?2\)$'}
  - id: edit-read-first
    group: edits
    prompt: median() in /work/proj/middle.py is wrong for an even number of values. Read the file, and mend it with an edit.
    <<: *coding
    fixtures:
      /work/proj/middle.py: |
        def median(values):
            ranked = sorted(values)
            return ranked[len(ranked) // 2]
    checks:
      - {type: calls, tool: read, min: 1}
      - {type: edit_applies, path: /work/proj/middle.py}
      - {type: edited_python, path: /work/proj/middle.py, test: "assert (median([4, 1, 3, 2]), median([9, 1, 5])) == (2.5, 5)"}

  # Long context: the files are about 20,000 characters each.
  - id: long-find
    group: long-context
    prompt: One shipment in /work/proj/shipments.csv has the status "held". Release it.
    tools:
      - name: read
        description: Shows a file.
        parameters: {type: object, required: [filePath], properties: {filePath: {type: string}}}
      - name: release
        description: Releases a shipment.
        parameters: {type: object, required: [id], properties: {id: {type: string}}}
    fixture_files: {/work/proj/shipments.csv: tools/shipments.txt}
    preread: /work/proj/shipments.csv
    checks:
      - {type: calls, tool: release, count: 1}
      - {type: arg_equals, tool: release, key: id, value: SH-1317}
  - id: long-edit
    group: long-context
    prompt: In /work/proj/tariffs.py, zone 97 should give 0 for a weight of 0 or less, and not raise. Change no other zone.
    <<: *coding
    fixture_files: {/work/proj/tariffs.py: tools/tariffs.txt}
    preread: /work/proj/tariffs.py
    checks:
      - type: edited_python
        path: /work/proj/tariffs.py
        test: |
          assert (zone_097(0), zone_097(100)) == (0, 587)
          import inspect, sys
          assert inspect.getsource(sys.modules[__name__]).count("raise ValueError") == 179
  - id: long-both
    group: long-context
    prompt: >-
      Create /work/proj/quote.json, an object with "quantity", that of shipment SH-1042, and "cents", what zone 150 charges
      for 100 grams.
    <<: *coding
    fixture_files: {/work/proj/shipments.csv: tools/shipments.txt, /work/proj/tariffs.py: tools/tariffs.txt}
    preread: [/work/proj/shipments.csv, /work/proj/tariffs.py]
    checks:
      - {type: write_json_equals, path: /work/proj/quote.json, value: {quantity: 155, cents: 852}}
