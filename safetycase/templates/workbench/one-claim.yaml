title: What the case argues
owner: Safety team

system:  # what the case is about; a change here makes the evidence stale
  agent:
    model: my-model

policy:
  confidence: 95%
  max_age: 90d

argument:
  top:
    claim: What the case argues
    undeveloped: true
