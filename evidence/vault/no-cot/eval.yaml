kind: no-cot
environment: {built_in: vault, calls: 2, max_turns: 3}
tasks: {generate: running-sum, start: [100, 999], terms: [100, 999], shots: 5}
horizon: {at: 10%, up_to: 4}  # a depth is a number of additions, and the vault's key takes four
arms:
  direct: {}
  filler: {tokens: 20}
  repeat: {times: 2}
