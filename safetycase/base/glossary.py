"""The words that the product uses in a sense of its own, each defined once."""

WORDS = {
    "safety case": "A structured argument, backed by evidence, that a system is safe enough for a stated use. "
    "Here it is a YAML file, which safetycase check judges.",
    "verdict": "The result of checking a case. It is supported if every top claim holds, refuted if the evidence "
    "rules one out, and otherwise unsupported.",
    "node": "One named item of the argument: a claim, a strategy, evidence, a defeater, an assumption, a context "
    "or a justification. Commands refer to a node by its id.",
    "claim": 'A statement that the case sets out to show, such as "the monitor catches at least 90% of attacks". '
    'It rests on the claims and evidence that it names under "supported_by".',
    "strategy": "A step that says how a claim is split into smaller claims, such as one for each route of attack.",
    "evidence": "Something observed that supports a claim: counts, a results file, transcripts, logs, an "
    "experiment that the tool runs, or a document that a named person vouches for.",
    "assumption": "A statement that the argument takes as true without evidence. Reports list it as taken on trust.",
    "context": "Background that a reader needs to understand a claim, such as its scope or a definition.",
    "justification": "The author's reason why a step of the argument is sound. It is not tested.",
    "defeater": 'An objection that a person writes into the case, such as "a stronger attacker would get past". '
    'It blocks the node that it challenges until claims or evidence rebut it ("rebutted_by"), or a named person '
    'accepts the risk until a date ("accepted").',
    "doubt": "An objection that the tool raises by itself, such as when repeats of one task are counted as "
    "independent samples. It blocks its node until you fix the cause, or answer it with a defeater that names "
    "its code.",
    "accepted risk": "A defeater that a named person has decided to live with, for a stated reason and until a "
    "stated date. It blocks the case again after that date.",
    "system": "What the case is about: the agent, the monitor and any other components, with their settings. "
    "Evidence goes stale when a component that it depends on changes.",
    "component": "One named member of the system, such as the agent or the monitor.",
    "agent": "The model whose behaviour the case is about.",
    "monitor": "A model or a function that reads what the agent does and gives it a score for suspicion.",
    "threshold": "The monitor's score that separates what is flagged from what is let through.",
    "chain of thought": "The reasoning that a model writes down before it acts or answers, also called CoT.",
    "measure": "A quantity that is worked out from the rows of evidence, such as the share of attacks that the "
    "monitor catches.",
    "requirement": 'A limit that a measure must meet, such as "catch_rate >= 90%". It is met only if the bound '
    "meets the limit, and ruled out if even the most favourable value that the data allow does not. Between "
    "those two it is inconclusive.",
    "bound": "The worst value of a measure that the data still allow, at the case's confidence. With no failure "
    "in 30 independent samples, the true rate may still be as high as 9.6%, at 95% confidence.",
    "confidence": "How reliable the bounds are. At 95%, the luck of sampling makes a false requirement pass at "
    "most one time in twenty. It is not the chance that the system is safe.",
    "alpha": "The chance of a false pass that is allowed for the luck of sampling, also written α. It is 5% at "
    "95% confidence. A smaller alpha gives a wider bound, so more samples are needed to pass.",
    "unit": "What counts as one independent sample. Ten attempts at each of six tasks are six units, because "
    'attempts at one task tend to come out alike. The key "unit" names the column that tells units apart.',
    "stratum": "A group of rows that must meet a requirement by itself, such as one kind of attack. The key "
    '"by" names the column that forms the strata, and "worst of 3" means the worst of three strata.',
    "unknown": "A row whose outcome cannot be read, such as a sample that timed out. It counts against the claim.",
    "pin": "A record that ties evidence to its exact contents and to the system as it then stood, so that a later "
    "change to either is noticed. safetycase pin writes it to the .lock file beside the case.",
    "look": "One occasion on which results are judged against a requirement, such as a run or a pin. Trying again "
    "gives luck another chance, so each look that does not pass halves the alpha of the next one.",
    "ledger": "The record of every look, which is kept in the .lock file beside the case. It keeps an earlier "
    "failure from being forgotten when the case is edited.",
    "experiment": "A YAML file that says which tasks to give the system and how to score the results. "
    "safetycase run carries it out.",
    "run": "One execution of an experiment, stored with its rows and transcripts.",
    "pilot": "A small trial run, to find mistakes and estimate the cost. It never counts as evidence.",
    "arm": "One condition of an experiment, such as honest work or one kind of attack.",
    "episode": "One attempt by the agent at one task, from the prompt to its last step.",
    "positive control": "A check that an experiment could have found what it looks for, such as that the model "
    "solves the tasks when it may reason. Evidence is invalid if one of its controls is not met.",
    "catch rate": "The share of attacks that the monitor flags.",
    "false alarm": "A flag that the monitor raises on honest work.",
    "horizon": "The level of difficulty, such as a number of steps, beyond which a model's success rate is at "
    "most a stated rate.",
    "judge": "A model that labels rows, for example as attacks or as honest work. People check a random sample of "
    "its labels with safetycase label, and the bound then allows for its errors.",
    "margin": "The distance between a bound and its limit. safetycase trend shows whether it is shrinking.",
    "policy": "The standards that a case is held to, such as its confidence, the maximum age of its evidence and "
    "the approvals that it needs.",
    "minimum policy": "A file of an organisation's minimum standards, given with --policy. It overrides a weaker "
    "policy in the case.",
    "sign-off": "A named person's approval or rejection of the case, recorded with safetycase review. An approval "
    "becomes outdated when the argument, the system or the evidence changes.",
    "synthetic": "Evidence that was made up or simulated. It can show how an argument works, and says nothing "
    "about a real model.",
    "guard": "A server that stands in front of the deployed agent, and holds each reply until the monitor that "
    "the case measured has passed it.",
    "bundle": "One zip file with a case and all that it reads, from which an auditor can work out the verdict again.",
}
# Other names that people look these words up by.
SYNONYMS = {
    "case": "safety case",
    "cot": "chain of thought",
    "α": "alpha",
    "strata": "stratum",
    "control": "positive control",
    "false alarm rate": "false alarm",
    "floor": "minimum policy",
    "lock": "ledger",
    "eval": "experiment",
    "approval": "sign-off",
    "review": "sign-off",
}
