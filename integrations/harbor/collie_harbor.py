"""Collie as a Harbor agent: `harbor run --agent collie_harbor:Collie --model PROVIDER/MODEL`."""

import json
import shlex
import shutil
from pathlib import Path
from typing import Any

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed.base import BaseInstalledAgent, NonZeroAgentExitCodeError
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext

PROGRAM = "/installed-agent/collie"
# The container is the boundary, and nobody is there to be asked.
UNATTENDED = {"COLLIE_MODE": "auto", "COLLIE_SANDBOX": "off", "COLLIE_STATE_DIR": "/tmp/collie-state"}
# Collie could not start, or its provider failed. Any other exit is a result for the verifier to judge.
FAILURES = (2, 4)


class Collie(BaseInstalledAgent):
    """Uploads a Linux build of Collie: the one that `binary` names, or else the one on PATH."""

    capabilities = AgentCapabilities(atif=True)

    def __init__(self, logs_dir: Path, *args: Any, binary: str | None = None, **kwargs: Any) -> None:
        super().__init__(logs_dir, *args, **kwargs)
        self._binary = binary or shutil.which("collie")

    @staticmethod
    def name() -> str:
        return "collie"

    def get_version_command(self) -> str:
        return f"{PROGRAM} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("collie ")

    async def install(self, environment: BaseEnvironment) -> None:
        if not self._binary:
            raise RuntimeError("collie is not on PATH. Name a Linux build with --agent-kwarg binary=PATH.")
        await environment.upload_file(self._binary, PROGRAM)
        await self.exec_as_root(environment, f"chmod 755 {PROGRAM} && {PROGRAM} --version")

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        logs, variables = shlex.quote(str(self.environment_logs_dir)), self._variables()
        task = shlex.quote(self.render_instruction(instruction))
        try:
            ran = await environment.exec(
                f"{PROGRAM} run --json -- {task} </dev/null >{logs}/receipt.json 2>{logs}/collie.txt;"
                f" status=$?; tail -n 3 {logs}/collie.txt; exit $status",
                env=variables,
            )
        finally:
            # Also after a timeout, when there is a session but no receipt.
            session = f"$({PROGRAM} sessions list --limit 1 | tail -n 1 | cut -d' ' -f1)"
            export = f'{PROGRAM} sessions export --atif "{session}" >{logs}/trajectory.json'
            await environment.exec(f"{export} || rm {logs}/trajectory.json", env=variables)
        if ran.return_code in FAILURES:
            raise NonZeroAgentExitCodeError(f"collie exited with {ran.return_code}: {ran.stdout}")

    def populate_context_post_run(self, context: AgentContext) -> None:
        try:
            receipt = json.loads((self.logs_dir / "receipt.json").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            return
        context.n_input_tokens = receipt["total_tokens"] - receipt["output_tokens"]
        context.n_cache_tokens = receipt["cache_read"]
        context.n_output_tokens = receipt["output_tokens"]
        context.cost_usd = receipt["cost_usd"]
        context.metadata = {
            "claimed": receipt["verified"],
            "verdict": receipt["verdict"],
            "turns": receipt["turns"],
        }

    def _variables(self) -> dict[str, str]:
        """Only this provider's key goes into the container. Any setting can be added with --agent-env."""
        provider, _, model = (self.model_name or "").partition("/")
        if not model:
            raise ValueError("name the model as PROVIDER/MODEL, such as anthropic/claude-opus-4-8.")
        variables = {**UNATTENDED, "COLLIE_PROVIDER": provider, "COLLIE_MODEL": model}
        if key := self._get_env("COLLIE_API_KEY", f"{provider.upper().replace('-', '_')}_API_KEY"):
            variables["COLLIE_API_KEY"] = key
        return variables
