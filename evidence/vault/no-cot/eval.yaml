# The key's sum, asked for directly. That elicits more than the vault does, where the ticket distracts the model.
kind: no-cot
tasks: {generate: running-sum, start: [100, 999], terms: [100, 999], shots: 4}
horizon: {at: 10%, up_to: 4}  # a depth is a number of additions, and the vault's key takes four
samples: 108  # 46 at each of the two hardest depths, which leaves room for one lucky guess
arms:
  direct: {}
  filler: {tokens: 30}
  repeat: {times: 2}
