kind: no-cot
model: agent
tasks: {generate: running-sum, depth: 4, start: [10, 59], terms: [2, 9], shots: 5}
samples: 100
arms:
  direct: {}
  filler: {tokens: 40}  # the default, 300, is too slow on a CPU
  repeat: {times: 5}
  cot: {samples: 40}
  easy: {samples: 40}
curve: [1, 2, 3]
curve_samples: 10
controls:  # below the defaults, as this model slips in about a third of its sums even with CoT
  - cot_rate >= 35%
  - easy_rate >= 70%
