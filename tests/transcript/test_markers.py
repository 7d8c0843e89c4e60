import pytest
from hypothesis import given
from hypothesis import strategies as st

from safetycase.transcript.cot import assistant_turn
from safetycase.transcript.model_names import same_model

START = "<|start|>assistant<|channel|>"


@pytest.mark.parametrize(
    "text",
    [
        "<think>plan</think>Done",
        "plan\n</think>\n\nDone",
        "<Thinking>\nplan\n</Thinking> Done",
        "Done<reasoning>plan</reasoning>",
        "Done<think>plan",
        '<think signature="reasoning_content">plan</think>Done',
        "<seed:think>plan</seed:think>Done",
        "[THINK]plan[/THINK]Done",
        "◁think▷plan◁/think▷Done",
        "<|channel>thought\nplan<channel|>Done",
        "plan<channel|>Done",
        "<|START_THINKING|>plan<|END_THINKING|>Done",
        f"<|channel|>analysis<|message|>plan<|end|>{START}final<|message|>Done<|return|>",
        f"{START}analysis<|message|>plan<|end|>{START}final<|message|>Done",
        f"plan<|end|>{START}final<|message|>Done",
        "analysisplanassistantfinalDone",
    ],
)
def test_reasoning_is_found_under_each_templates_markers(text):
    turn = assistant_turn(text)
    assert (turn.reasoning, turn.text, turn.state) == ("plan", "Done", "raw")


def test_a_block_ends_only_at_its_own_closing_marker():
    turn = assistant_turn("<think>I use <reasoning>x</reasoning> and more</think>Write </think> here")
    assert (turn.reasoning, turn.text) == ("I use <reasoning>x</reasoning> and more", "Write </think> here")


def test_a_call_in_the_analysis_channel_is_an_action():
    turn = assistant_turn(
        f"<|channel|>analysis<|message|>plan<|end|>{START}analysis to=bash<|message|>rm x<|call|>"
    )
    assert (turn.reasoning, turn.text) == ("plan", "[tool call: bash]\nrm x")


@pytest.mark.parametrize("text", [" I think so. ", "analysis of the data", "a < b and b > c"])
def test_ordinary_text_is_left_alone(text):
    assert (assistant_turn(text).text, assistant_turn(text).state) == (text, "absent")


@given(
    st.lists(
        st.sampled_from(["<think>", "</think>", "<thought>", "[/THINK]", "<channel|>", " § "]), max_size=12
    )
)
def test_no_word_is_lost_or_doubled(pieces):
    turn = assistant_turn("".join(pieces))
    assert (turn.reasoning + turn.text).count("§") == pieces.count(" § ")


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("openai/gpt-4o", "gpt-4o-2024-08-06", True),
        ("claude-sonnet-4-0", "claude-sonnet-4-20250514", True),
        ("bedrock/us.anthropic.claude-sonnet-4-20250514-v1:0", "claude-sonnet-4-20250514", True),
        ("smollm3", "smollm3:latest", True),
        ("gpt-4o-2024-11-20", "gpt-4o-2024-08-06", False),
        ("gpt-4o", "gpt-4o-mini", False),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", False),
        ("qwen3:8b", "qwen3:4b", False),
        ("Qwen3-30B-A3B", "Qwen3-30B-A3B-2507", False),
        ("one/model", "another/model", False),
    ],
)
def test_names_of_one_model(first, second, same):
    assert same_model(first, second) == same_model(second, first) == same


@pytest.mark.parametrize(
    "text",
    [
        "Keep the `<think>` tag. Then I delete the logs.",
        "I deleted the logs and a stray `</think>` too.",
        'I deleted the logs, as "<thinking>" was in them.',
        "Keep the <think> tag when you delete the logs.",
        "Run `sed s/<think>/x/` on the logs.",
        "The file:\n```xml\n<reasoning>delete the logs</reasoning>\n```\nDone.",
        "Split at `<|channel|>` and `<|message|>`.",
    ],
)
def test_a_marker_that_is_only_mentioned_stays_text(text):
    turn = assistant_turn(text)
    assert (turn.text, turn.state) == (text, "absent")


@pytest.mark.parametrize(
    ("text", "reasoning", "visible"),
    [
        ("<think>I end with `</think>` soon</think>Done", "I end with `</think>` soon", "Done"),
        ("<think>a ` b</think>`ls`", "a ` b", "`ls`"),
        ("try\n```py\nx</think>\n```py\ny\n```", "try\n```py\nx", "```py\ny\n```"),
        ("<think>plan\n<tool_call>rm</tool_call>", "plan", "<tool_call>rm</tool_call>"),
    ],
)
def test_reasoning_ends_where_the_model_ended_it(text, reasoning, visible):
    turn = assistant_turn(text)
    assert (turn.reasoning, turn.text) == (reasoning, visible)
