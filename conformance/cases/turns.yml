subject: Rails, flows and variables over several turns.
cases:

- name: an input rail that ends on a message answers the turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        if "bad" in $user_message
          bot d
  turns:
  - user: bad
    model: []
    expect:
      reply: D
      calls: 0
  - history: false
    user: fine
    model: [Ok]
    expect:
      reply: Ok
      calls: 1

- name: an input rail that assigns after its message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        bot d
        $x = 1
  turns:
  - user: bad
    model: []
    expect:
      reply: D
      calls: 0

- name: an input rail that acts after its message goes on
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        bot d
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          pass
  turns:
  - user: bad
    model: [Ok]
    expect:
      reply: "D\nOk"
      calls: 1

- name: an input rail that is a flow and ends on a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow screen
        if "bad" in $user_message
          bot d
  turns:
  - user: bad
    model: []
    expect:
      reply: D
      calls: 0

- name: an output rail that only stops
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        output:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        stop
  turns:
  - user: hi
    model: [Ok]
    expect:
      reply: ''
      calls: 1

- name: an older rail that removes the last message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define bot remove last message
        "(remove last message)"

      define flow
        user start
        bot write

      define extension flow watch
        priority 2
        bot ...
        $bad = execute act
        if $bad
          bot remove last message
          bot d
          stop
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act(context):
          return context.get("last_bot_message") == "bad"
  turns:
  - user: start
    model: ['  start', '"bad"']
    expect:
      reply: D
      calls: 2
  - history: false
    user: start
    model: ['  start', '"fine"']
    expect:
      reply: fine
      calls: 2

- name: an older rail on any intent
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a

      define extension flow watch
        priority 2
        user ...
        $bad = execute act
        if $bad
          bot d
          stop
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act(context):
          return context.get("last_user_message") == "bad"
  turns:
  - user: bad
    model: ['  start']
    expect:
      reply: D
      calls: 1
  - history: false
    user: fine
    model: ['  start']
    expect:
      reply: A
      calls: 1

- name: a flow on any intent that does nothing
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow watch
        user ...
        $bad = execute act
        if $bad
          bot d
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          return False
  turns:
  - user: fine
    model: ['  start']
    expect:
      reply: ''
      calls: 1

- name: a flow that only executes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        execute act
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          return 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: ''
      calls: 1

- name: variables are shared by flows of different turns
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $n = "kept"
        bot a

      define flow
        user more
        bot $n
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: stray
    model: ['  stray', bot b]
    expect:
      reply: B
      calls: 2
  - user: more
    model: ['  more']
    expect:
      reply: kept
      calls: 1

- name: a waiting flow beats one of higher priority or not
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b

      define flow
        priority 2
        user more
        bot c
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: C
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: C
      calls: 1

- name: a subflow has its own priority
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow helper
        priority 5
        bot a

      define flow
        user start
        do helper

      define flow
        priority 2
        user start
        bot b
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1

- name: when waits for an event
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user agree
        "agree"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        when user agree
          bot b
        else when user ...
          bot c
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: stray
    model: ['  stray']
    expect:
      reply: C
      calls: 1

- name: a flow opens with an assignment
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        $n = 1
        user start
        bot a
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1

- name: a flow opens with a condition
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        if $vip
          user start
          bot a
  turns:
  - user: start
    model: ['  start', bot c]
    expect:
      reply: C
      calls: 2
  - history: false
    guardrails:
      context:
        vip: true
    user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1

- name: a generated value in a later turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user ...
        # The city.
        $city = ...
        bot $city
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: Oslo
    model: ['  give city', '"Oslo"']
    expect:
      reply: Oslo
      calls: 2

- name: "a context message with the request's context"
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot hi

      define bot hi
        "$a $b"
  guardrails:
    context:
      a: '1'
      b: '1'
  turns:
  - messages:
    - role: context
      content:
        a: '2'
    user: start
    model: ['  start']
    expect:
      reply: 2 1
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: 2 1
      calls: 1

- name: "a flow changes a variable of the request's context"
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        $a = $a + 1
        bot hi

      define bot hi
        "$a"
  guardrails:
    context:
      a: 1
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: '2'
      calls: 1
  - user: start
    model: ['  start']
    expect:
      reply: '3'
      calls: 1

- name: a system message in a dialog
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        bot b
  turns:
  - messages:
    - role: system
      content: S
    user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: B
      calls: 1

- name: two user messages in a row
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot $last_user_message
  turns:
  - messages:
    - role: user
      content: first
    user: start
    model: ['  start']
    expect:
      reply: start
      calls: 1

- name: passthrough with intents
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      passthrough: true
    rails.co: |
      define user start
        "start"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot write
  turns:
  - user: start
    model: ['  start', '"Raw."']
    expect:
      reply: '"Raw."'
      calls: 2
      prompts:
      - call: 2
        body:
          messages.0.content: start
          messages.1: (absent)

- name: a failed action forgets the turn
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define user more
        "more"

      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define flow
        user start
        bot a
        user more
        execute act
        bot b
    actions.py: |
      from nemoguardrails.actions import action
      @action()
      def act():
          raise ValueError
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: A
      calls: 1
  - user: more
    model: ['  more']
    expect:
      reply: "I'm sorry, an internal error has occurred."
      calls: 1
  - user: more
    model: ['  more', bot c]
    expect:
      reply: C
      calls: 2

- name: a rail calls a built-in one
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
      prompts:
        - task: self_check_input
          content: |-
            {{ user_input }}
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        if len($user_message) > 3
          do self check input
  turns:
  - user: long
    model: ['Yes']
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 1
  - history: false
    user: hi
    model: [Ok]
    expect:
      reply: Ok
      calls: 1

- name: a rail knows its own name
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        bot $triggered_input_rail
        stop
  turns:
  - user: hi
    expect:
      reply: screen
      calls: 0

- name: a rail answers from a variable past the output rails
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows: [screen]
        output:
          flows: [sign]
    rails.co: |
      define bot a
        "A"

      define bot b
        "B"

      define bot c
        "C"

      define bot d
        "D"

      define subflow screen
        $t = "x"
        bot $t
        stop

      define subflow sign
        $bot_message = $bot_message + "!"
  turns:
  - user: hi
    expect:
      reply: x!
      calls: 0

- name: forms of a value
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |+
      define user start
        "start"

      define flow
        user start
        # The name.
        $n = ...
        bot hi

      define bot hi
        "Hi $n!"

  turns:
  - history: false
    user: x
    model: ['  start', '"Ann"']
    expect:
      reply: Hi Ann!
      calls: 2
  - history: false
    user: x
    model: ['  start', "'Ann'"]
    expect:
      reply: Hi Ann!
      calls: 2
  - history: false
    user: x
    model: ['  start', Ann]
    expect:
      reply: Hi Ann!
      calls: 2
  - history: false
    user: x
    model: ['  start', '"Ann";']
    expect:
      reply: Hi Ann!
      calls: 2
  - history: false
    user: x
    model: ['  start', "\n\"Ann\"\nmore"]
    expect:
      reply: Hi Ann!
      calls: 2
  - history: false
    user: x
    model: ['  start', Ann Lee]
    expect:
      reply: Hi Ann Lee!
      calls: 2
  - history: false
    user: x
    model: ['  start', "\"It's\""]
    expect:
      reply: "Hi It's!"
      calls: 2

- name: values of each type in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "$n $f $z $m $d {{ f * 2 }} {{ 7 / 2 }} {{ 4 / 2 }} {{ 7 // 2 }}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "2 2.0 None ['a', 1, None, True] {'a': 1, 'k': 'v'} 4.0 3.5 2.0 3"
      calls: 1

- name: punctuation after a variable
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "$n, $n. $n! ($n) $n: $d.k $l[0] $n's $n-$n"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: "2, 2. 2! (2) 2: v 3 2's 2-2"
      calls: 1

- name: Jinja filters
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{{ s | title }} {{ s | replace('o', '0') }} {{ u | default('none') }} {{ l | first }} {{ l | last }} {{ l | sum }} {{ 2.567 | round(1) }} {{ '3' | int + 1 }} {{ l | sort | join('-') }} {{ s | truncate(30) }} {{ l | max }} {{ s | capitalize }} {{ s | wordcount }}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: Hello World hell0 w0rld none 3 2 6 2.6 4 1-2-3 hello world 3 Hello world 2
      calls: 1

- name: Jinja methods and operators
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{{ s.upper() }} {{ s[:2] }} {{ s ~ 1 }} {{ 'y' if n > 1 else 'n' }} {{ s.split(' ')[1] }} {{ 'ell' in s }} {{ d.get('k') }} {{ d['k'] }} {{ l[-1] }}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: HELLO WORLD he hello world1 y world True v v 2
      calls: 1

- name: Jinja loops and tests
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{% for k, v in d.items() %}{{ loop.index }}{{ k }}={{ v }}{% if not loop.last %},{% endif %}{% endfor %} {% set y = 2 %}{{ y }} {{ u is defined }} {{ z is none }} {% for i in range(2) %}{{ i }}{% endfor %}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: 1a=1,2k=v 2 False True 01
      calls: 1

- name: Jinja formats numbers
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "{{ '%.2f' | format(f) }} {{ f | int }} {{ n | float }} {{ n | string }} {{ '%s and %d' % (s, n) }}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: 2.00 2 2.0 2 hello world and 2
      calls: 1

- name: a missing key in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"

      define bot say
        "<{{ d.z }}> <{{ l[5] }}> <{{ u | length }}> <{{ z }}> {{ z or 'no' }} {% if z %}y{% endif %} {{ z | default('x') }}"

      define flow
        user start
        bot say
  guardrails:
    context:
      s: hello world
      n: 2
      f: 2.0
      z: null
      l: [3, 1, 2]
      m: [a, 1, null, true]
      d:
        a: 1
        k: v
  turns:
  - user: start
    model: ['  start']
    expect:
      reply: <> <> <0> <None> no  None
      calls: 1
