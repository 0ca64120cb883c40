rails: {input: [{check: pattern, words: [zebra]}]}
