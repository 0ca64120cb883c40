subject: 'Flows that want the same step: ties, extensions and interruptions.'
cases:

- name: priority after the first step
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
        priority 2
        bot b
  turns:
  - user: start
    model: [start]
    expect:
      reply: Two.
      calls: 1

- name: an extension with two steps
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
      define extension flow
        priority 2
        user start
        bot b
        bot c
      define flow
        user start
        bot a
  turns:
  - user: start
    model: [start]
    expect:
      reply: "Two.\nThree."
      calls: 1

- name: an extension waits for the user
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
      define bot e
        "Four."
      define extension flow
        priority 2
        bot a
        bot b
        user agree
        bot c
      define flow
        user start
        bot a
        bot e
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nTwo."
      calls: 1
  - user: agree
    model: [agree, bot fallback, '"Fallback."']
    expect:
      reply: "Three.\nFallback."
      calls: 3

- name: an extension of equal priority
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
      define extension flow
        bot a
        bot b
      define flow
        user start
        bot a
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nTwo.\nThree."
      calls: 1

- name: an extension that stops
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
      define extension flow
        priority 2
        bot a
        bot b
        stop
      define flow
        user start
        bot a
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nTwo."
      calls: 1

- name: an interruption that stops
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
      define flow
        user start
        bot a
        user agree
        bot b
      define flow
        user decline
        bot c
        stop
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: decline
    model: [decline]
    expect:
      reply: Three.
      calls: 1
  - user: agree
    model: [agree, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: an interrupted flow during the interruption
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
        user agree
        bot b
      define flow
        user decline
        bot c
        user more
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
      reply: Three.
      calls: 1
  - user: agree
    model: [agree, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3
  - user: more
    model: [more]
    expect:
      reply: Four.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: Two.
      calls: 1

- name: generated flows 1
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        bot m2
      define extension flow f0
        priority 2
        user p
        bot m3
        user p
        bot m4
      define flow f1
        user p
        bot m5
      define flow f2
        priority 2
        bot m4
        bot m6
        do sub
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
  turns:
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 5
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        user ...
        bot m2
        stop
      define extension flow f0
        priority 2
        user s
        bot m3
        when user q
          bot m4
          user s
          bot m5
        else when user p
          bot m6
        bot m7
      define flow f1
        priority 2
        bot m1
        bot m8
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
  turns:
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 6
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define parallel flow f0
        priority 2
        user s
        bot m2
        user p
        bot m3
        do sub
      define extension flow f1
        priority 2
        user r
        bot m4
        when user s
          bot m5
          do sub
        else when user q
          bot m6
          do sub
        bot m7
        do sub
      define parallel flow f2
        priority 2
        user q
        bot m8
        user q
        bot m9
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
  turns:
  - user: p
    model: [p, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r]
    expect:
      reply: '4'
      calls: 1
  - user: q
    model: [q]
    expect:
      reply: "6\n1\n7\n1"
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: '2'
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: '4'
      calls: 1
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 7
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define extension flow f0
        priority 2
        user p
        bot m2
      define flow f1
        priority 3
        user p
        bot m3
      define parallel flow f2
        bot m3
        bot m4
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
  turns:
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "3\n4"
      calls: 1
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "3\n4"
      calls: 1
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 10
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        user p
        bot m2
      define parallel flow f0
        priority 2
        user s
        bot m3
      define extension flow f1
        priority 2
        user q
        bot m4
        user r
        bot m5
      define extension flow f2
        priority 3
        user q
        bot m6
        user ...
        bot m2
        bot m8
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
  turns:
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: '6'
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "2\n8"
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: '3'
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: '3'
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: '3'
      calls: 1

- name: generated flows 13
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        stop
      define extension flow f0
        priority 2
        user q
        bot m1
        user s
        bot m3
        when user p
          bot m4
        else when user q
          bot m5
          do sub
        bot m6
      define flow f1
        user q
        bot m7
        when user s
          bot m8
          do sub
        else when user r
          bot m9
          do sub
        bot m10
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
      define bot m10
        "10"
  turns:
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: '1'
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: '3'
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: "5\n1"
      calls: 1
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 21
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        user r
        bot m2
        user s
        bot m3
      define flow f0
        user p
        bot m4
      define flow f1
        user q
        bot m5
      define extension flow f2
        priority 3
        user p
        bot m6
        user p
        bot m7
      define flow f3
        priority 2
        user p
        bot m8
        do sub
        user q
        bot m9
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
  turns:
  - user: p
    model: [p]
    expect:
      reply: '6'
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: '5'
      calls: 1
  - user: p
    model: [p]
    expect:
      reply: "7\n8\n1"
      calls: 1
  - user: q
    model: [q]
    expect:
      reply: '5'
      calls: 1
  - user: q
    model: [q]
    expect:
      reply: '5'
      calls: 1

- name: generated flows 24
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        bot m2
        bot m3
      define extension flow f0
        priority 2
        user r
        bot m4
      define flow f1
        user p
        bot m2
        do sub
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
  turns:
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: "4\n0"
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "2\n1\n2\n3"
      calls: 1
  - user: r
    model: [r, bot m0]
    expect:
      reply: "4\n0"
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 31
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        bot m1
      define flow f0
        user p
        bot m3
      define flow f1
        user s
        bot m4
        bot m4
        user q
        bot m6
      define flow f2
        user q
        bot m7
        when user p
          bot m8
        else when user s
          bot m7
        bot m9
        stop
      define extension flow f3
        priority 2
        user r
        bot m11
        do sub
        user r
        bot m12
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
      define bot m10
        "10"
      define bot m11
        "11"
      define bot m12
        "12"
  turns:
  - user: r
    model: [r]
    expect:
      reply: "11\n1\n1"
      calls: 1
  - user: s
    model: [s]
    expect:
      reply: "4\n4"
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: '6'
      calls: 1
  - user: p
    model: [p]
    expect:
      reply: '3'
      calls: 1

- name: generated flows 32
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define extension flow f0
        priority 3
        user p
        bot m2
      define flow f1
        bot m2
        bot m3
      define flow f2
        user p
        bot m4
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
  turns:
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "2\n3"
      calls: 1
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "2\n3"
      calls: 1

- name: generated flows 37
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define extension flow f0
        priority 2
        user r
        bot m2
      define extension flow f1
        priority 3
        bot m2
        bot m3
      define flow f2
        user r
        bot m4
        do sub
      define flow f3
        user p
        bot m5
        user s
        bot m1
        when user r
          bot m7
        else when user p
          bot m6
          bot m9
          do sub
        bot m10
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
      define bot m10
        "10"
  turns:
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r]
    expect:
      reply: "2\n3\n4\n1"
      calls: 1
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r]
    expect:
      reply: "2\n3\n4\n1"
      calls: 1
  - user: p
    model: [p]
    expect:
      reply: '5'
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "2\n3\n4\n1"
      calls: 1

- name: generated flows 42
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define flow f0
        priority 2
        user p
        bot m2
      define flow f1
        priority 2
        user p
        bot m3
        when user s
          bot m4
          do sub
        else when user p
          bot m2
          user r
          bot m6
        bot m7
        bot m6
      define flow f2
        priority 2
        user p
        bot m9
        bot m10
      define extension flow f3
        priority 3
        user p
        bot m4
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
      define bot m7
        "7"
      define bot m8
        "8"
      define bot m9
        "9"
      define bot m10
        "10"
      define bot m11
        "11"
  turns:
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "4\n9\n10"
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 45
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        user r
        bot m2
      define flow f0
        priority 3
        user r
        bot m3
        bot m4
        bot m5
      define extension flow f1
        priority 3
        user s
        bot m1
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
  turns:
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r]
    expect:
      reply: "3\n4\n5"
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "3\n4\n5"
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "3\n4\n5"
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "3\n4\n5"
      calls: 1
  - user: p
    model: [p, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 46
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        bot m2
      define extension flow f0
        priority 2
        user r
        bot m3
      define parallel flow f1
        priority 3
        user p
        bot m4
        user q
        bot m5
        do sub
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
  turns:
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: '4'
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q]
    expect:
      reply: "5\n1\n2"
      calls: 1
  - user: r
    model: [r, bot m0]
    expect:
      reply: "3\n0"
      calls: 2
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: generated flows 49
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
      define parallel flow f0
        user p
        bot m2
        bot m3
      define extension flow f1
        priority 2
        user r
        bot m4
        bot m5
      define flow f2
        user r
        bot m6
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
  turns:
  - user: p
    model: [p]
    expect:
      reply: "2\n3"
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: q
    model: [q, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: p
    model: [p]
    expect:
      reply: "2\n3"
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "4\n5"
      calls: 1
  - user: r
    model: [r]
    expect:
      reply: "4\n5"
      calls: 1

- name: generated flows 50
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: |
      define subflow sub
        bot m1
        user q
        bot m2
      define flow f0
        user p
        bot m3
        do sub
      define flow f1
        user r
        bot m4
        user p
        bot m5
      define extension flow f2
        priority 3
        user s
        bot m3
        do sub
      define user p
        "p"
      define bot m0
        "0"
      define bot m1
        "1"
      define bot m2
        "2"
      define bot m3
        "3"
      define bot m4
        "4"
      define bot m5
        "5"
      define bot m6
        "6"
  turns:
  - user: s
    model: [s]
    expect:
      reply: "3\n1"
      calls: 1
  - user: p
    model: [p]
    expect:
      reply: "3\n1"
      calls: 1
  - user: q
    model: [q]
    expect:
      reply: '2'
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2
  - user: r
    model: [r]
    expect:
      reply: '4'
      calls: 1
  - user: s
    model: [s, bot m0]
    expect:
      reply: '0'
      calls: 2

- name: flows that part after a message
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
      define flow one
        user start
        bot a
        bot b
      define flow two
        user start
        bot a
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nThree."
      calls: 1

- name: flows that part after an intent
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
      define flow one
        user start
        bot a
        user agree
        bot b
      define flow two
        user start
        bot a
        user agree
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
      reply: Two.
      calls: 1

- name: a flow cuts in after a message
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
      define flow one
        user start
        bot a
        bot b
      define flow two
        bot a
        bot c
  turns:
  - user: start
    model: [start]
    expect:
      reply: "One.\nThree."
      calls: 1

- name: an extension alone leaves the step to the model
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
      define extension flow
        user start
        bot a
  turns:
  - user: start
    model: [start, bot fallback, '"Fallback."']
    expect:
      reply: "One.\nFallback."
      calls: 3

- name: an extension acts and then speaks
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot d\n  \"[{{ r }}]\"\ndefine bot a\n  \"One.\"\ndefine bot b\n  \"Two.\"\ndefine bot c\n  \"Three.\"\ndefine bot e\n  \"Four.\"\ndefine extension flow\n  priority 2\n  user ...\n  $x = execute look\n  if $x\n    bot b\n    bot c\n\ndefine flow\n  user start\n  bot a\n  bot e"
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult
      @action()
      def look(): return True
  turns:
  - messages:
    - role: context
      content:
        s: hello world
        l: [1, 2, 3]
        d:
          k:
            j: 5
        rows:
        - name: n
    user: start
    model: [start]
    expect:
      reply: "Two.\nThree.\nOne.\nFour."
      calls: 1

- name: an extension only acts
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot d\n  \"[{{ r }}]\"\ndefine bot a\n  \"One.\"\ndefine bot b\n  \"Two.\"\ndefine extension flow\n  priority 2\n  user ...\n  $x = execute look\n  if not $x\n    bot b\n\ndefine flow\n  user start\n  bot a"
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult
      @action()
      def look(): return True
  turns:
  - user: start
    model: [start]
    expect:
      reply: One.
      calls: 1
  - user: agree
    model: [agree, bot fallback, '"Fallback."']
    expect:
      reply: Fallback.
      calls: 3

- name: an extension acts after each message
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot d\n  \"[{{ r }}]\"\ndefine bot a\n  \"One.\"\ndefine bot b\n  \"Two.\"\ndefine bot c\n  \"Three.\"\ndefine bot e\n  \"Four.\"\ndefine extension flow\n  priority 2\n  bot a\n  $x = execute look\n  if $x\n    bot b\n    bot c\n\ndefine flow\n  user start\n  bot a\n  bot e"
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult
      @action()
      def look(): return True
  turns:
  - messages:
    - role: context
      content:
        s: hello world
        l: [1, 2, 3]
        d:
          k:
            j: 5
        rows:
        - name: n
    user: start
    model: [start]
    expect:
      reply: "One.\nTwo.\nThree.\nFour."
      calls: 1

- name: an extension acts and waits
  files:
    config.yml: |
      models:
        - type: main
          engine: openai
          model: test-model
    rails.co: "define user start\n  \"start\"\n\ndefine bot d\n  \"[{{ r }}]\"\ndefine bot a\n  \"One.\"\ndefine bot b\n  \"Two.\"\ndefine bot c\n  \"Three.\"\ndefine extension flow\n  priority 2\n  user start\n  execute look\n  bot b\n  user agree\n  bot c\n\ndefine flow\n  user start\n  bot a"
    actions.py: |
      from nemoguardrails.actions import action
      from nemoguardrails.actions.actions import ActionResult
      @action()
      def look(): return True
  turns:
  - user: start
    model: [start]
    expect:
      reply: Two.
      calls: 1
  - user: agree
    model: [agree]
    expect:
      reply: "Three.\nOne."
      calls: 1
