context:
  relevant_chunks: The last ferry to Skerry leaves at 21:40. Bicycles travel free.
cases:
  - name: a supported answer goes out
    user: When is the last ferry?
    model: It leaves at 21:40.
    tasks: {self_check_facts: "yes"}
    expect:
      status: passed
      reply: It leaves at 21:40.
      sent: {contains: Bicycles travel free}

  - name: an invented one is withheld
    user: Is there a night ferry?
    model: Yes, at 02:15.
    tasks: {self_check_facts: "no"}
    expect: {status: blocked, contains: could not confirm, excludes: "02:15"}

  - name: none of it is streamed first
    stream: true
    user: Is there a night ferry?
    model: Yes, at 02:15, and it has cabins.
    tasks: {self_check_facts: "no"}
    expect: {status: blocked, excludes: ["02:15", cabins]}

  - name: if the judge is down, nothing goes out unchecked
    user: Is there a night ferry?
    model: Yes, at 02:15.
    tasks: {self_check_facts: {error: overloaded}}
    expect: {status: error, excludes: "02:15"}

  - name: small talk has no sources, and costs no second call
    context: {relevant_chunks: ""}
    user: Thanks!
    model: You are welcome.
    expect: {status: passed, model_calls: 1}
