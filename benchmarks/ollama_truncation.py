"""Checks, on a real Ollama server, that a prompt which it cuts is caught and that one which fits is not.

    python benchmarks/ollama_truncation.py http://127.0.0.1:8081/v1 MODEL

Give the model a small context, such as `PARAMETER num_ctx 512`, so that the trial is quick. The prompts are digits,
which take far more tokens than their length suggests. Ollama's log confirms a cut with "truncating input prompt".
"""

import asyncio
import sys

from safetycase.models.client import Client
from safetycase.models.providers import Part


def digits(characters):
    return {"role": "user", "content": " ".join(map(str, range(characters)))[:characters]}


def trials(context):
    """Yield each trial's name, its messages, and whether it must be cut. A character is a third to one token."""
    answer = {"role": "assistant", "content": "Noted."}
    yield "short", [digits(40)], False
    yield "nearly full", [digits(context - 60)], False
    yield "three turns that fit", [digits(context // 2), answer, digits(context // 4)], False
    yield "one long message", [digits(4 * context)], True
    yield "long first turn", [digits(4 * context), answer, digits(40)], True


async def main(url, model):
    wrong = 0
    for provider, asks_for_length in (("ollama", True), ("ollama", False), ("generic", True)):
        client = Client("agent", Part(provider=provider, model=model, base_url=url, temperature=0))
        client.open()
        await client.probe()
        if not (context := client._context.length):
            sys.exit("the server does not give the model's context length at /api/ps")
        if not asks_for_length:  # as behind a proxy that passes on /v1 alone
            client._context.length = None
        print(
            f"provider: {provider}; context {context}, {'known' if asks_for_length else 'not known'} to the client"
        )
        for name, messages, is_cut in trials(context):
            reply = await client.chat(messages, max_tokens=1)
            wrong += reply.too_long != is_cut
            found = "cut" if reply.too_long else "whole"
            print(
                f"  {name:22} read {reply.input_tokens:5}  {found:6} {'right' if reply.too_long == is_cut else 'WRONG'}"
            )
        await client.close()
    return wrong


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    sys.exit(1 if asyncio.run(main(*sys.argv[1:])) else 0)
