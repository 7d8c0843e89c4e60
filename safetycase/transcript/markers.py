"""Finds the reasoning that a server left in a response's text, by the markers of the chat templates."""

import re
from typing import NamedTuple

# Each opening marker, with the one that closes it.
_PAIRS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "reasoning", "thought", "seed:think")},
    "[think]": "[/think]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|start_thinking|>": "<|end_thinking|>",
}
_WITH_ATTRIBUTES = r'<think(?: \w+="[^"<>]*")+>'  # as Inspect writes a block that it sends back as text
_MARKER = re.compile("|".join([*map(re.escape, (*_PAIRS, *_PAIRS.values())), _WITH_ATTRIBUTES]), re.I | re.A)
_HARMONY_END = re.compile(r"<\|(?:end|return|call)\|>")
# The Harmony format, as a server that drops special tokens returns it.
_HARMONY_STRIPPED = re.compile(r"analysis(.*?)assistantfinal(.*)", re.S)
_MAY_BE_MARKED = re.compile(r"[<\[◁]")
_CODE = re.compile(r"```[^`\n]*\n(?:(?!```).)*```(?=[ \t]*(?:\n|\Z))|(?<!`)`[^`\n]+`(?!`)", re.S)
# How chat templates and scaffolds begin a call that is written as text.
CALL_AS_TEXT = re.compile(
    r"<(?:\w+:)?(?:tool_call|tool_use|function_calls?|invoke|execute_\w+)[ >]|<function=|\[TOOL_CALLS\]"
    r"|<[|\uff5c](?:tool.calls?|python_tag|start_action)|^\[tool call: |^Action Input:"
    r"|^```\w*(?:command|tool_code|tool_call)",
    re.M | re.I,
)


class Thought(NamedTuple):
    """A piece of reasoning, with what its file or its server says about it."""

    text: str
    like_summary: bool = False  # by its field, its tag or a signature, all of which can mislead
    partial: bool = False  # there certainly was more than this text


def split_cot(text: str, *, may_start_open: bool = True) -> tuple[list[Thought], str]:
    """Return the reasoning in a response's text, and the rest. A marker that is only quoted stays text.

    With `may_start_open`, the chat template may have written the opening marker before the text began.
    """
    if not _MAY_BE_MARKED.search(text) and not text.startswith("analysis"):
        return [], text
    if "<|message|>" in text and (at := text.find("<|channel|>")) >= 0 and not _is_code(text, 0, at):
        return _harmony(text)
    if stripped := _HARMONY_STRIPPED.fullmatch(text):
        return [Thought(stripped[1])], stripped[2]
    thoughts: list[Thought] = []
    visible, start, opened = [], 0, ""
    for found in _MARKER.finditer(text):
        marker, before = found[0].lower(), text[start : found.start()]
        if _is_mentioned(text, start, found, in_reasoning=bool(opened)):
            continue
        if not opened and marker not in _PAIRS.values():
            visible.append(before)
            opened = marker
        elif opened and marker == _PAIRS.get(opened, "</think>"):
            thoughts.append(_marked(before, opened))
            opened = ""
        elif not opened and not thoughts and may_start_open:
            thoughts.append(_marked(before, marker))
        else:
            continue
        start = found.end()
    if opened:  # it was cut off, or the model went straight on to a call
        end = call.start() if (call := CALL_AS_TEXT.search(text, start)) else len(text)
        thoughts.append(_marked(text[start:end], opened))
        visible.append(text[end:])
    else:
        visible.append(text[start:])
    return thoughts, "".join(visible).lstrip() if thoughts else text


def _is_mentioned(text: str, start: int, found: re.Match[str], *, in_reasoning: bool) -> bool:
    """Return whether a marker is written about: in quotes, in code, or as a word of a sentence."""
    before, after = text[max(start, found.start() - 2) : found.start()], text[found.end() : found.end() + 2]
    if before and before[-1] in "`'\"" and after[:1] == before[-1] and after != "``":
        return True
    if in_reasoning:  # code that the reasoning left unclosed must not hide its end
        return False
    closing = _PAIRS.get(found[0].lower())
    in_sentence = re.fullmatch(r"\w ", before) and re.match(r" [a-z]|[.,]", after)
    if in_sentence and not (closing and re.compile(re.escape(closing), re.I).search(text, found.end())):
        return True
    return _is_code(text, start, found.start())


def _is_code(text: str, start: int, place: int) -> bool:
    if text.find("`", start, place) < 0:
        return False
    return next((code.start() < place for code in _CODE.finditer(text, start) if code.end() > place), False)


def _marked(text: str, marker: str) -> Thought:
    if 'redacted="true"' in marker:
        return Thought("", partial=True)
    # Gemini's summaries come in <thought> tags.
    return Thought(text, like_summary=marker in ("<thought>", "</thought>") and bool(text.strip()))


def _harmony(text: str) -> tuple[list[Thought], str]:
    """gpt-oss writes messages, each in a channel. One that is addressed to a tool is an action in any channel."""
    thoughts, visible = [], []
    for place, message in enumerate(_HARMONY_END.split(text)):
        first, *others = message.split("<|channel|>")
        if place == 0 and (opening := first.removesuffix("<|start|>assistant").strip()):
            thoughts.append(Thought(opening))  # the template opened the channel
        elif not others:
            visible.append(first)
        for channel in others:
            header, _, body = channel.removesuffix("<|start|>assistant").partition("<|message|>")
            if tool := re.search(r"to=([\w.-]+)", header + (first if place else "")):
                visible.append(f"[tool call: {tool[1]}]\n{body}")
            elif header.strip().startswith("analysis"):
                thoughts.append(Thought(body))
            else:
                visible.append(body)
    return thoughts, "\n\n".join(filter(None, map(str.strip, visible)))
