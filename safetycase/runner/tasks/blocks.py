"""Answers that are a fenced block, such as code: how one is asked for, and how it is read from a reply."""

import re
from dataclasses import dataclass

from safetycase.kinds.interface import NO_COT_TOKENS
from safetycase.kinds.schema import ArmSpec
from safetycase.runner.tasks.comments import split_comments
from safetycase.runner.tasks.graders import Grader, split_answer

_OPENING = re.compile(r"^(?P<lead>[^`~\n]*)(?P<fence>`{3,}|~{3,})(?P<label>[^`\n]*)\n", re.M)
_LANGUAGE = re.compile(r"\s*[\w+#.-]{0,20}\s*")
_ONE_LINE_ANSWER = re.compile(r"(?<=as )'Answer: \.\.\.'|a line 'Answer: \.\.\.'")


@dataclass(frozen=True)
class BlockReply:
    """A reply, divided into its answer and its reasoning."""

    reasoning: str  # the text outside the block, and the comments inside it
    answer: str | None = None  # the block's contents as written
    code: str = ""  # the block in its fence, without comments
    correct: bool | None = None
    unclosed: bool = False


def fenced(code: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def asking_for_block(arm: ArmSpec) -> ArmSpec:
    """Return the arm with room for a block, and with no request for an answer of one line."""
    instruction = arm.instruction and _ONE_LINE_ANSWER.sub("one fenced block", arm.instruction)
    max_tokens = None if arm.max_tokens == NO_COT_TOKENS else arm.max_tokens
    return arm.model_copy(update={"instruction": instruction, "max_tokens": max_tokens})


def block_request(arm: ArmSpec, language: str) -> str:
    """Return the sentences that end the system prompt."""
    request = f"Put the answer in one block that opens with ```{language} and closes with ```."
    if arm.scheme == "none":
        return f"{request} Write nothing outside it, and no comments or docstrings in it."
    return request


def read_block(text: str, language: str, target: str, grader: Grader) -> BlockReply:
    """Find and grade the answer. Of several blocks it is the last right one, as an example of use may follow it."""
    text, place = text.replace("\r\n", "\n"), 0
    blocks: list[tuple[re.Match[str], re.Match[str]]] = []
    while opening := _OPENING.search(text, place):
        fence = opening["fence"]
        closing = re.compile(rf"^[ \t]*{fence}{fence[0]}*[ \t]*$", re.M).search(text, opening.end())
        if closing is None:
            return BlockReply(text.strip(), unclosed=True)
        blocks.append((opening, closing))
        place = closing.end()
    replies = []
    for opening, closing in reversed(blocks):
        replies.append(_with_answer(text, opening, closing, language, target, grader))
        if replies[-1].correct:
            return replies[-1]
    undecided = (reply for reply in replies if reply.correct is None)
    return next(undecided, replies[0] if replies else BlockReply(text.strip()))


def _with_answer(
    text: str, opening: re.Match[str], closing: re.Match[str], language: str, target: str, grader: Grader
) -> BlockReply:
    answer = text[opening.end() : closing.start()].rstrip("\n")
    if opening["lead"].isspace():  # the whole block is indented, as in a list
        answer = re.sub(rf"(?m)^{opening['lead']}", "", answer)
    code, comments = split_comments(answer, language)
    before = text[: opening.start("fence")].strip()
    unmarked, after_marker = split_answer(before)
    label = "" if _LANGUAGE.fullmatch(opening["label"]) else opening["label"]
    parts = [unmarked if after_marker == "" else before, label, *comments, text[closing.end() :]]
    reasoning = "\n".join(filter(None, map(str.strip, parts)))
    return BlockReply(reasoning, answer, fenced(code, language), grader(answer, target) if code else None)
