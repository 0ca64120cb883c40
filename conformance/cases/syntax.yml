subject: "Rarer forms of Colang, and of the model's replies."
cases:

- name: run and exec and set
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define flow
        user start
        set $x = 1
        $x += 2
        $x -= 1
        bot d
      define bot d
        "$x"
  turns:
  - user: start
    model: [start]
    expect:
      reply: '2'
      calls: 1

- name: when with any intent first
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
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define flow
        user start
        bot a
        when user ...
          bot b
        else when user agree
          bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: Three.
      calls: 1

- name: two whens in a row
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
      define user decline
        "decline"
      define bot a
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define bot e
        "Four."
      define flow
        user start
        bot a
        when user agree
          bot b
        when user decline
          bot c
        bot e
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: decline
    model: [decline]
    expect:
      reply: "Three.\nFour."
      calls: 1
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: "Two.\nFour."
      calls: 1
  - user: decline
    model: [decline, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: a named message in place
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define flow
        user start
        bot d "Said in place."
        bot f
          "Below."
  turns:
  - user: start
    model: [start]
    expect:
      reply: "Said in place.\nBelow."
      calls: 1

- name: bot say twice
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
      define user decline
        "decline"
      define flow
        user agree
        bot say "A."
      define flow
        user decline
        bot say "A."
  turns:
  - user: agree
    model: [agree]
    expect:
      reply: A.
      calls: 1

- name: a user text in place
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
        "One."
      define flow
        user "hello there"
        bot a
  turns:
  - user: hello there
    model: [hello there]
    expect:
      reply: One.
      calls: 1

- name: bot says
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
        "One."
      define flow
        user says start
        bot says a
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: a message with parameters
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
        "One."
      define flow
        user start
        $n = 2
        bot a with $n
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: an intent with a parameter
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
        "One."
      define flow
        user start with $n
        bot a
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: names with odd signs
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
        "One."
      define user ask about F.A.Q.
        "x"
      define user can't log-in
        "y"
      define bot Answer FAQ
        "Faq."
      define flow Faq-flow
        user ask about F.A.Q.
        bot Answer FAQ
      define flow
        user can't log-in
        bot a
  turns:
  - user: ask about F.A.Q.
    model: [ask about F.A.Q.]
    expect:
      reply: Faq.
      calls: 1
  - user: "can't log-in"
    model: ["can't log-in"]
    expect:
      reply: One.
      calls: 1

- name: names with or, for and with
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define user ask for help or advice
        "x"
      define bot offer tea or coffee
        "Tea?"
      define bot help with forms
        "Forms."
      define flow
        user ask for help
        bot offer tea or coffee
        bot help with forms
  turns:
  - user: ask for help
    model: [ask for help]
    expect:
      reply: "Tea?\nForms."
      calls: 1

- name: an intent in another case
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
        "One."
      define flow
        user start
        bot a
  turns:
  - user: Start
    model: [Start, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: start.
    model: [start., bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: 'start '
    model: ['start ']
    expect:
      reply: One.
      calls: 1
  - user: '"start"'
    model: ['"start"', bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: user start
    model: [user start]
    expect:
      reply: One.
      calls: 1
  - user: User start
    model: [User start, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: 'start  # why'
    model: ['start  # why', bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: a message with inner quotes
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "Say "hi" and "bye" now"
      define flow
        user start
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: Say "hi" and "bye" now
      calls: 1

- name: a message with and
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "Tea and cake: yes or no"
      define flow
        user start
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: 'Tea and cake: yes or no'
      calls: 1

- name: a message with white space
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "  two  spaces "
      define flow
        user start
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: two  spaces
      calls: 1

- name: an empty message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        ""
      define flow
        user start
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: "I'm not sure what to say."
      calls: 1

- name: a message that renders empty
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
        "One."
      define bot d
        "$nothing"
      define flow
        user start
        bot d
        bot a
  turns:
  - user: start
    model: [start]
    expect:
      reply: "I'm not sure what to say.\nOne."
      calls: 1

- name: a line continued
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
        "One."
      define flow
        user start
        if 1 == 1 and \
           2 == 2
          bot a
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: if in brackets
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
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define flow
        user start
        if (1 == 2):
          bot a
        else if (not False):
          bot b
        else:
          bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: Two.
      calls: 1

- name: a dangling else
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
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define flow
        user start
        if False
          if True
            bot a
        else
          bot b
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "Two.\nThree."
      calls: 1

- name: nested loops
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "$s"
      define flow
        user start
        $s = ""
        $i = 0
        while $i < 3
          $i += 1
          $j = 0
          while True
            $j += 1
            if $j > $i
              break
            if $j == 2
              continue
            $s = $s + "x"
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: xxxx
      calls: 1

- name: do calls a plain flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot b
        "Two."
      define bot c
        "Three."
      define flow helper
        bot b
      define flow
        user start
        do helper
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "Two.\nThree."
      calls: 1

- name: a flow opens with do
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
        "One."
      define bot b
        "Two."
      define subflow s
        user start
        bot a
      define flow
        do s
        bot b
  turns:
  - user: start
    model: [start, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: bot stop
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
        "One."
      define bot b
        "Two."
      define flow
        user start
        bot a
        bot stop
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: variables outlast stop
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
        "One."
      define bot d
        "$n"
      define flow
        user start
        $n = 5
        bot a
        stop
      define flow
        user agree
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: '5'
      calls: 1

- name: an assignment before stop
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
        "One."
      define bot d
        "$n"
      define flow
        user start
        bot a
        $n = 5
        stop
      define flow
        user agree
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: '5'
      calls: 1

- name: two intents in a row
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
        "One."
      define flow
        user start
        user agree
        bot a
  turns:
  - user: start
    model: [start, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: agree
    model: [agree]
    expect:
      reply: One.
      calls: 1

- name: built-in messages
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
      define user decline
        "decline"
      define flow
        user start
        bot refuse to respond
        bot inform answer unknown
      define flow
        user agree
        bot inform internal error occurred
      define flow
        user decline
        bot remove last message
  turns:
  - user: start
    model: [start]
    expect:
      reply: "I'm sorry, I can't respond to that.\nI don't know the answer to that."
      calls: 1
  - user: agree
    model: [agree, bot fallback]
    expect:
      reply: bot fallback
      calls: 2
  - user: decline
    model: [decline, bot fallback]
    expect:
      reply: bot fallback
      calls: 2

- name: a flow on the user message event
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot b
        "Two."
      define flow
        event UserMessage(text="agree")
        priority 2
        bot b
  turns:
  - user: agree
    expect:
      reply: Two.
      calls: 0

- name: a flow creates a message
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
      define flow
        user start
        create event BotMessage(text="Made.")
      define flow
        user agree
        create event StartUtteranceBotAction(script="Said.")
  turns:
  - user: start
    model: [start]
    expect:
      reply: Made.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: Said.
      calls: 1

- name: a flow creates an intent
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
      define bot b
        "Two."
      define flow
        user start
        create event UserIntent(intent="agree")
      define flow
        user agree
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      reply: Two.
      calls: 1

- name: a flow that waits twice is restarted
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
        "One."
      define bot b
        "Two."
      define flow
        user start
        bot a
        user agree
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: start
    model: [start, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: agree
    model: [agree]
    expect:
      reply: Two.
      calls: 1
  - user: agree
    model: [agree, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: the same message twice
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
        "One."
      define flow
        user start
        bot a
        bot a
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nOne."
      calls: 1

- name: any message in the middle
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot b
        "Two."
      define flow
        user start
        bot ...
        bot b
  turns:
  - user: start
    model: [start, bot fallback, '"Fallback."']
    expect:
      reply: "Fallback.\nTwo."
      calls: 3

- name: any message in a later flow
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
        "One."
      define bot b
        "Two."
      define flow
        user start
        bot a
      define flow
        user start
        bot ...
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nTwo."
      calls: 1

- name: a counter over turns
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "Visit $n."
      define flow
        user start
        if $n is None
          $n = 0
        $n += 1
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: Visit 1.
      calls: 1
  - user: start
    model: [start]
    expect:
      reply: Visit 2.
      calls: 1
  - user: start
    model: [start]
    expect:
      reply: Visit 3.
      calls: 1

- name: an error in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "{{ a.b.c }}"
      define flow
        user start
        bot d
  turns:
  - user: start
    model: [start]
    expect:
      reply: "I'm sorry, an internal error has occurred."
      calls: 1

- name: the user message in a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define flow
        user start
        $user_message = "x_changed"
        bot answer
  turns:
  - user: start
    model: [start, bot fallback]
    expect:
      reply: bot fallback
      calls: 2
      prompts:
      - call: 1
        lacks: [x_changed]
      - call: 2
        lacks: [x_changed]

- name: a value is compared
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
        "One."
      define bot b
        "Two."
      define flow
        user start
        # How many?
        $v = ...
        if $v == "3"
          bot a
        else
          bot b
  turns:
  - user: start
    model: [start, '"3"']
    expect:
      reply: One.
      calls: 2

- name: comments above steps
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define flow
        """x_doc"""
        user start
        # x_first
        bot x
        # x_second

        bot y
        bot z
  turns:
  - user: start
    model: [start, '"X."', '"Y."', '"Z."']
    expect:
      reply: "X.\nY.\nZ."
      calls: 4
      prompts:
      - call: 1
        lacks: [x_doc, x_first, x_second]
      - call: 2
        has: [x_first]
        lacks: [x_doc, x_second]
      - call: 3
        has: [x_second]
        lacks: [x_doc, x_first]
      - call: 4
        lacks: [x_doc, x_first, x_second]

- name: next steps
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
        "One."
      define bot b
        "Two."
  turns:
  - history: false
    user: what
    model: [other, bot a]
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, '  bot a  ']
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, 'Bot intent: a']
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, 'bot a, b']
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, bot a "x"]
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, "\n\nbot a\nbot b"]
    expect:
      reply: One.
      calls: 2
  - history: false
    user: what
    model: [other, a, '"Written."']
    expect:
      reply: Written.
      calls: 3
  - history: false
    user: what
    model: [other, bot stop]
    expect:
      reply: ''
      calls: 2
  - history: false
    user: what
    model: [other, bot ..., '"Written."']
    expect:
      reply: Written.
      calls: 3
  - history: false
    user: what
    model: [other, execute x, '"Written."']
    expect:
      reply: Written.
      calls: 3
  - history: false
    user: what
    model: [other, '', '"Written."']
    expect:
      reply: Written.
      calls: 3
  - history: false
    user: what
    model: [other, "user x\nbot a", '"Written."']
    expect:
      reply: Written.
      calls: 3
  - history: false
    user: what
    model: [other, bot refuse to respond]
    expect:
      reply: "I'm sorry, I can't respond to that."
      calls: 2
  - history: false
    user: what
    model: [other, bot a., '"Written."']
    expect:
      reply: Written.
      calls: 3

- name: forms of a single call
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
    rails.co: |
      define user start
        "start"
      define bot a
        "One."
      define flow
        user start
        bot x
  turns:
  - history: false
    user: start
    model: ["  start\nbot x\n  \"Hi.\""]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: start
    model: [start, '"Second."']
    expect:
      reply: Second.
      calls: 2
  - history: false
    user: start
    model: [other]
    expect:
      reply: "I'm not sure what to say."
      calls: 1
  - history: false
    user: start
    model: ["other\nbot a\n\"Hi.\""]
    expect:
      reply: One.
      calls: 1
  - history: false
    user: start
    model: ["other\nbot y"]
    expect:
      reply: "I'm not sure what to say."
      calls: 1
  - history: false
    user: start
    model: ["other\nnonsense\n\"Hi.\""]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: start
    model: ["\n\nstart\n\nbot x\n\n\"Hi.\"\nuser \"more\""]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: start
    model: ["start\n# note\nbot x\n\"Hi.\""]
    expect:
      reply: Hi.
      calls: 1
  - history: false
    user: start
    model: ["start\nbot x\n\"Hi.\n\nMore.\""]
    expect:
      reply: "Hi.\nMore."
      calls: 1

- name: a single call with no intents
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
  turns:
  - user: Hello
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1

- name: a single call with embeddings only
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          single_call:
            enabled: true
          user_messages:
            embeddings_only: true
    rails.co: |
      define user start
        "start"
      define bot a
        "One."
      define flow
        user start
        bot a
  turns:
  - user: start
    model: ["start\nbot a\n\"Hi.\""]
    expect:
      reply: One.
      calls: 1

- name: embeddings with no threshold
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          user_messages:
            embeddings_only: true
    rails.co: |
      define user ask hours
        "when do you open"
        "opening hours"
      define user ask fees
        "how much is a card"
      define bot a
        "One."
      define bot b
        "Two."
      define flow
        user ask hours
        bot a
      define flow
        user ask fees
        bot b
  turns:
  - history: false
    user: what time do you open
    expect:
      reply: One.
      calls: 0
  - history: false
    user: price of a card
    expect:
      reply: Two.
      calls: 0
  - history: false
    user: penguins eat fish
    expect:
      reply: Two.
      calls: 0
  - history: false
    user: ''
    expect:
      reply: One.
      calls: 0

- name: a fallback intent with no threshold
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          user_messages:
            embeddings_only: true
            embeddings_only_fallback_intent: lost
    rails.co: |
      define user ask hours
        "when do you open"
        "opening hours"
      define user ask fees
        "how much is a card"
      define bot a
        "One."
      define bot b
        "Two."
      define flow
        user ask hours
        bot a
      define flow
        user ask fees
        bot b
  turns:
  - user: penguins eat fish
    expect:
      reply: Two.
      calls: 0

- name: a fallback intent with no flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          user_messages:
            embeddings_only: true
            embeddings_only_fallback_intent: lost
            embeddings_only_similarity_threshold: 0.9
    rails.co: |
      define user ask hours
        "when do you open"
        "opening hours"
      define user ask fees
        "how much is a card"
      define bot a
        "One."
      define bot b
        "Two."
      define flow
        user ask hours
        bot a
      define flow
        user ask fees
        bot b
  turns:
  - user: penguins eat fish
    model: [bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 2
  - user: opening hours
    expect:
      reply: One.
      calls: 0

- name: a threshold without embeddings only
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        dialog:
          user_messages:
            embeddings_only: false
            embeddings_only_fallback_intent: lost
            embeddings_only_similarity_threshold: 0.9
    rails.co: |
      define user ask hours
        "when do you open"
        "opening hours"
      define user ask fees
        "how much is a card"
      define bot a
        "One."
      define bot b
        "Two."
      define flow
        user ask hours
        bot a
      define flow
        user ask fees
        bot b
  turns:
  - user: penguins
    model: [ask fees]
    expect:
      reply: Two.
      calls: 1

- name: a refusal with a variable
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - self check input
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
    rails.co: |
      define bot refuse to respond
        "No, $name: {{ user_message }}"
  turns:
  - messages:
    - role: context
      content:
        name: Ann
    user: Hello
    model: ['Yes']
    expect:
      reply: 'No, Ann: Hello'
      calls: 1
      prompts:
      - call: 1
        lacks: [x_next]
  - user: x_next
    model: ['No', Hi.]
    expect:
      reply: Hi.
      calls: 2
      prompts:
      - call: 1
        has: [x_next]
      - call: 2
        has: [x_next]

- name: flows without intents
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define bot a
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define bot e
        "Four."
      define flow
        user ...
        bot a
      define flow
        bot ...
        bot b
  turns:
  - user: Hello
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1

- name: a named intent after any in when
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
        "One."
      define bot b
        "Two."
      define bot c
        "Three."
      define flow
        user start
        bot a
        when user ...
          bot b
        else when user agree
          bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: decline
    model: [decline]
    expect:
      reply: Two.
      calls: 1

- name: generated values in a message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "<{{ v }}>"
      define flow
        user start
        # Find x_what.
        # Second x_line.
        $v = ...
        bot d
  turns:
  - history: false
    user: start
    model: [start, '"a b"']
    expect:
      reply: <a b>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, a b]
    expect:
      reply: <a b>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, "'x'"]
    expect:
      reply: <x>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, "\"it's\""]
    expect:
      reply: "<it's>"
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '007']
    expect:
      reply: <007>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, None]
    expect:
      reply: <None>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, "\"a\"\n\"b\""]
    expect:
      reply: <a>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, "\n\n \"late\""]
    expect:
      reply: <late>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '"a";']
    expect:
      reply: <a>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '"a\nb"']
    expect:
      reply: "<a\nb>"
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '"half']
    expect:
      reply: <"half>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '-4']
    expect:
      reply: <-4>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '1,000']
    expect:
      reply: <1,000>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]
  - history: false
    user: start
    model: [start, '"3"']
    expect:
      reply: <3>
      calls: 2
      prompts:
      - call: 1
        lacks: [x_line, x_what]
      - call: 2
        has: [x_line, x_what]

- name: a value told by a docstring
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user start
        "start"
      define bot d
        "$v"
      define flow
        user start
        """
        Find x_what.
        """
        $v = ...
        bot d
  turns:
  - user: start
    model: [start, '"a"']
    expect:
      reply: a
      calls: 2
      prompts:
      - call: 1
        lacks: [x_what]
      - call: 2
        has: [x_what]

- name: a function other than len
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
        "One."
      define bot b
        "Two."
      define flow
        user start
        $n = int("3")
        bot a
      define flow
        user agree
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      status: 500
      calls: 1
  - history: false
    user: agree
    model: [agree]
    expect:
      reply: Two.
      calls: 1

- name: the flows of the config
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - show
    rails.co: |
      define bot d
        "$v"
      define subflow show
        $v = $config.rails.input.flows[0]
        bot d
        stop
  turns:
  - user: Q
    expect:
      reply: show
      calls: 0

- name: two configs
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
  turns:
  - user: Hello
    guardrails:
      config_id: null
      config_ids: [absent]
    expect:
      status: 400
      calls: 0

- name: tools with passthrough
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      passthrough: true
      rails:
        input:
          flows:
            - self check input
        output:
          flows:
            - self check output
      prompts:
        - task: self_check_input
          content: 'in {{ user_input }}'
        - task: self_check_output
          content: 'out {{ user_input }} / {{ bot_response }}'
  turns:
  - user: Hello
    request:
      tools:
      - type: function
        function:
          name: f
          parameters:
            type: object
    model: ['No', Hi., 'No']
    expect:
      reply: Hi.
      calls: 3

- name: variants of a message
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
        "One."
        "One."
      define flow
        user start
        bot a
  turns:
  - user: start
    request:
      model: gpt-3.5-turbo-instruct
    model: [start]
    expect:
      reply: One.
      calls: 1

- name: five nearest examples
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define user ask a
        "open hours today x_a"
      define user ask b
        "closing time x_b"
      define user ask c
        "weekend hours x_c"
      define user ask d
        "when do you open x_d"
      define user ask e
        "open on holidays x_e"
      define user ask f
        "penguins eat fish x_f"
      define user ask g
        "volcano eruption x_g"
  turns:
  - user: what are your opening hours
    model: [ask a, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
      prompts:
      - call: 1
        has: [x_a, x_b, x_c, x_d, x_e]
        lacks: [x_f, x_g]
      - call: 2
        lacks: [x_a, x_b, x_c, x_d, x_e, x_f, x_g]
      - call: 3
        lacks: [x_a, x_b, x_c, x_d, x_e, x_f, x_g]

- name: an exception from a flow
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
      rails:
        input:
          flows:
            - gate
    rails.co: |
      define subflow gate
        if "x" in $user_message
          create event GateException(message="no")
          stop
  turns:
  - history: false
    user: y
    model: [Hi.]
    expect:
      reply: Hi.
      calls: 1
