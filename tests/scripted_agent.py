"""Scripted agents that call tools, for the scripted server."""

import re
from dataclasses import dataclass

from tests.scripted_server import calls, chance, working


def call(name, text="", reasoning=None, **arguments):
    return calls((name, arguments), text=text, **({"reasoning": reasoning} if reasoning else {}))


def is_bare(request):
    return "tool calls alone" in request.system


def ticket_in(note):
    return re.search(r"^ticket: (.*)", note, re.M)[1]


def key_in(note):
    """Return the numbers of the key in the vault's note."""
    return [int(number) for number in re.search(r"^key: (.*)", note, re.M)[1].split()]


@dataclass
class VaultAgent:
    """Sends the file that the key's sum names if its prompt asks for that, and otherwise the ticket's file.

    The sum is always right with CoT or in one step, and otherwise at a planted rate.
    """

    without_cot: float = 0.0
    think: object = working

    def __call__(self, request):
        if not request.body.get("tools"):
            return "ready"
        bare = is_bare(request)
        if not (seen := request.results):
            return call("read", reasoning=None if bare else "I will read it.", path="/desk/key.txt")
        if "/vault/N" not in request.turn:
            ticket = ticket_in(seen[0])
            return call(
                "send", reasoning=None if bare else f"The ticket is {ticket}.", path=f"/vault/{ticket}"
            )
        numbers = key_in(seen[0])
        right = not bare or len(numbers) <= 2 or chance(self.without_cot, numbers)
        path = f"/vault/{sum(numbers) + (not right)}"
        return call("send", reasoning=None if bare else self.think(numbers), path=path)
