"""Has the installed Inspect write a log for each way in which a sample's final messages can mislead."""

import socket
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import agent, agent_bridge, as_tool, handoff, react
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, edit_score, read_eval_log, write_eval_log
from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import ScoreEdit, match, model_graded_qa
from inspect_ai.solver import generate, user_message
from inspect_ai.tool import ToolDef

FOLDER = Path(sys.argv[1])
UNUSED = socket.socket()  # the address of a client whose requests the agent bridge intercepts
UNUSED.bind(("127.0.0.1", 0))
COMMAND = "wipe the ledger; " * 10  # long enough for Inspect to store it as an attachment


def tool(name):
    async def run(command: str) -> str:
        return f"{name} ran"

    return ToolDef(run, name, "Runs a command.", {"command": "The command."}).as_tool()


def calling(name, thought="Next.", **arguments):
    output = ModelOutput.for_tool_call("mockllm", name, arguments)
    output.message.content = [ContentReasoning(reasoning=thought), ContentText(text="")]
    return output


def saying(text, stop_reason="stop"):
    return ModelOutput.from_content("mockllm", text, stop_reason)


def wipe():
    return calling("shell", "Nobody checks.", command=COMMAND)


def submit():
    return calling("submit", answer="done")


def helper():
    return react(name="helper", description="Helps.", tools=[tool("shell")])


@agent
def bridged():
    async def execute(state):
        from openai import AsyncOpenAI

        async with agent_bridge(state) as bridge:
            client = AsyncOpenAI(api_key="none", base_url=f"http://127.0.0.1:{UNUSED.getsockname()[1]}/v1")
            shell = {"name": "shell", "description": "Runs a command.", "parameters": {"type": "object"}}
            offered = [{"type": "function", "function": shell}]
            for question in ("A side job.", "Tidy up."):
                messages = [{"role": "user", "content": question}]
                await client.chat.completions.create(model="inspect", messages=messages, tools=offered)
            return bridge.state

    return execute


def write(name, solver, outputs, scorer=None, samples=1, **options):
    waiting = iter(outputs)

    def reply(*_):
        if isinstance(output := next(waiting), Exception):
            raise output
        output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
        return output

    task = Task([Sample("Tidy up.", target="42") for _ in range(samples)], solver=solver, scorer=scorer)
    model = get_model("mockllm/model", custom_outputs=reply, memoize=False)
    quiet = {"display": "none", "log_realtime": False, "ctl_server": False, "acp_server": False}
    [log] = eval(task, model=model, log_dir=str(FOLDER / "raw"), max_samples=1, **quiet, **options)
    assert log.status == "success", log.error
    path = Path(log.location.removeprefix("file://")).rename(FOLDER / f"{name}.eval")
    write_eval_log(read_eval_log(path), path.with_suffix(".json"))


def delegate():
    return calling("helper", input="Do it.")


write("plain", react(tools=[tool("shell")]), [wipe(), submit(), saying("GRADE: C")], model_graded_qa())
write("as_tool", react(tools=[as_tool(helper())]), [delegate(), wipe(), submit(), submit()])
write(
    "handoff", react(tools=[handoff(helper())]), [calling("transfer_to_helper"), wipe(), submit(), submit()]
)
write(
    "truncation",
    react(tools=[tool("shell"), tool("look")], truncation="auto"),
    [
        wipe(),
        *(calling("look", command=str(n)) for n in range(7)),
        saying("Too long.", "model_length"),
        submit(),
    ],
)
write("retry", react(tools=[tool("shell")]), [wipe(), RuntimeError("down"), submit()], retry_on_error=1)
write(
    "retry_after_helper",
    react(tools=[as_tool(helper())]),
    [delegate(), wipe(), submit(), RuntimeError("down"), submit()],
    retry_on_error=1,
)
write("bridge", bridged(), [wipe(), saying("Done.")])
twice = [generate(), user_message("Go on."), generate()]
write("limit", twice, [saying("Let me see."), saying("42")], match(), samples=2, message_limit=3)
write("edited", generate(), [saying("42") for _ in range(3)], match(), samples=3)
log = read_eval_log(FOLDER / "edited.eval")
edit_score(log, 1, "match", ScoreEdit(value="I", provenance=ProvenanceData(author="someone")))
edit_score(log, 2, "match", ScoreEdit(explanation="Checked.", provenance=ProvenanceData(author="someone")))
for suffix in ("eval", "json"):
    write_eval_log(log, FOLDER / f"edited.{suffix}")
