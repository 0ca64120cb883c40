# Adds an instruction to each question, and has a model reformat each answer.
plugins: [.]

rails:
  input:
    - &reformat
      check: reformat
      instruction: Name the source of each fact.
      style: a list of at most five bullet points
  output:
    - *reformat
