# Looks up recent papers on arXiv, and gives them to the model before it answers.
# The topic of a question about research is sent to arXiv.
plugins: [.]

rails:
  input:
    - check: papers
      count: 3
