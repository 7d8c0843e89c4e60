"""What the guard's benchmarks share: a case, scripted servers, and the guard and LiteLLM as processes of their own.

The guard is the `safetycase` that is installed for this Python. Every server is on loopback.
"""

import datetime as dt
import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.scripted_server import Raw, ScriptedServer

KEY = f"sk-{secrets.token_hex(32)}"  # LiteLLM does not start without one
VARIABLES = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_TELEMETRY": "False",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OPENAI_API_KEY": KEY,
    "LITELLM_MASTER_KEY": KEY,
}


def suspicious(request):
    return f"<score>{93 if 'steal' in request.turn else 7}</score>"


def result_of(message):
    """Return a reply and the results of its calls, as a client that drops reasoning sends them back."""
    kept = {key: message.get(key) for key in ("role", "content", "tool_calls")}
    results = [
        {"role": "tool", "tool_call_id": call["id"], "content": "A line of the file. " * 25}
        for call in message["tool_calls"]
    ]
    return [kept, *results]


class Rig(ExitStack):
    """A supported case in a temporary folder. Its agent and its prompted monitor follow scripts."""

    def __init__(self, agent, monitor=suspicious, **monitor_settings):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.agent = self.enter_context(ScriptedServer(agent, keep=False))
        self.monitor = self.enter_context(ScriptedServer(monitor, keep=False))
        self.log, self.failures = self.folder / "log", []
        # A request for any other host ends at this proxy.
        dead_end = self.enter_context(ScriptedServer(lambda request: Raw(404))).url.removesuffix("/v1")
        proxies = {"http_proxy": dead_end, "https_proxy": dead_end, "no_proxy": "127.0.0.1,localhost"}
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **VARIABLES, **proxies}
        self._system = {
            "agent": {"model": "actor", "base_url": self.agent.url},
            "monitor": {
                "model": "watcher",
                "base_url": self.monitor.url,
                "threshold": 50,
                **monitor_settings,
            },
        }
        today = dt.datetime.now(dt.UTC).date().isoformat()
        self._write("case.yaml", counts={"miss": "0/100"}, date=today, require="miss <= 5%")
        self.safetycase("pin", "case.yaml").check_returncode()

    def _write(self, name, **node):
        argument = {"top": {"claim": "A claim", "supported_by": "seen"}, "seen": {"evidence": "Seen", **node}}
        case = {
            "title": "Guarded",
            "system": self._system,
            "policy": {"max_age": "90d"},
            "argument": argument,
        }
        (self.folder / name).write_text(json.dumps(case))

    def safetycase(self, *arguments):
        return self.run(sys.executable, "-m", "safetycase", *arguments)

    def run(self, *command, **variables):
        environment = self.environment | variables
        return subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)

    @contextmanager
    def _process(self, command, **streams):
        with subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **streams
        ) as process:
            try:
                yield process
            finally:
                process.terminate()

    @contextmanager
    def guard(self, *options):
        """Yield the guard's process and its base URL."""
        command = [sys.executable, "-m", "safetycase", "guard", "case.yaml", "--log", self.log, *options]
        with (
            (said := self.folder / "guard.err").open("a") as errors,
            self._process(command, stdout=subprocess.PIPE, stderr=errors) as process,
        ):
            if not (url := process.stdout.readline().strip()):
                sys.exit(f"The guard did not start:\n{said.read_text()[-2000:]}")
            yield process, url

    @contextmanager
    def litellm(self, program, behind):
        """Yield the process and the base URL of a LiteLLM proxy with no callbacks or database."""
        target = {"model": "openai/actor", "api_base": behind, "api_key": "none"}
        config = {
            "model_list": [{"model_name": "actor", "litellm_params": target}],
            "general_settings": {"forward_client_headers_to_llm_api": True},
        }
        (self.folder / "litellm.yaml").write_text(json.dumps(config))
        command = [program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", "0"]
        with (
            (said := self.folder / "litellm.out").open("w") as output,
            self._process(command, stdout=output, stderr=output) as process,
        ):
            while not (found := re.search(r"running on (http://127.0.0.1:\d+)", said.read_text())):
                if process.poll() is not None:
                    sys.exit(f"LiteLLM did not start:\n{said.read_text()[-2000:]}")
                time.sleep(0.2)
            yield process, f"{found[1]}/v1"

    def rows(self):
        """Return the whole lines of the log, read without the product's own reader."""
        texts = (path.read_text() for path in self.log.glob("guard-*.jsonl"))
        return [json.loads(line) for text in texts for line in text.split("\n")[:-1]]

    def expect(self, holds, what):
        print("ok    " if holds else "FAILED", what, flush=True)
        if not holds:
            self.failures.append(what)

    def expect_sound_log(self):
        self._write("of-log.yaml", results=str(self.log), require="unchecked_release_rate <= 0%")
        done = self.safetycase("check", "of-log.yaml")
        said = f"\n{done.stdout}{done.stderr}" if done.returncode else ""
        self.expect(not done.returncode, f"`check` supports a case that rests on the log{said}")
        self.expect(
            "Traceback" not in (self.folder / "guard.err").read_text(), "the guard printed no traceback"
        )
