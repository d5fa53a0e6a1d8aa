import json
import os
import subprocess
import tempfile
import urllib.request
from pathlib import Path

import pytest
from stand_ins import TOOLS, GitHub, Google, Model


class World:
    def __init__(self, home):
        self.home, self.state = home, home / ".collie"
        self.google, self.github, self.model = Google(), GitHub(home / "gh"), Model()
        (home / "config.yml").write_text(f"http_unix_socket: {home / 'gh'}\n")
        client = {"installed": {"client_id": "id.apps.test", "client_secret": "dummy-secret"}}
        (home / "client.json").write_text(json.dumps(client))
        self.environment = {
            "HOME": str(home),
            "PATH": f"{TOOLS}/gh/bin:{os.environ['PATH']}",
            "TZ": "Pacific/Auckland",
            "GH_CONFIG_DIR": str(home),
            "GH_TOKEN": "dummy",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "GH_TELEMETRY": "0",
            "COLLIE_GOOGLE_BASE_URL": self.google.url,
            "COLLIE_PROVIDER": "openai-compat",
            "COLLIE_MODEL": "scripted",
            "COLLIE_BASE_URL": f"{self.model.url}/v1",
        }

    def start(self, *args, **more):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [os.environ["COLLIE_BINARY"], *args]
        return subprocess.Popen(command, cwd=self.home, env=self.environment | more, text=True, **pipes)

    def run(self, *args, **more):
        process = self.start(*args, **more)
        said = "".join(process.communicate(timeout=120))
        assert "panicked" not in said
        return process.returncode, said

    def connect(self, *flags):
        process = self.start("google", "connect", "--no-browser", *(flags or ["--client", "client.json"]))
        process.stderr.readline()
        urllib.request.urlopen(process.stderr.readline().strip()).read()
        said = "".join(process.communicate(timeout=120))
        return process.returncode, said

    def status(self):
        code, said = self.run("google", "status", "--json")
        return code, json.loads(said)

    def build(self, *flags, **more):
        code, said = self.run("report", "build", "--json", *flags, **more)
        assert code == 0, said
        report = json.loads(said)
        return report | {"sources": {source["name"]: source for source in report["sources"]}}


@pytest.fixture
def world():
    # Not pytest's own folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as home:
        world = World(Path(home).resolve())
        yield world
        for server in (world.google, world.github, world.model):
            server.stop()
            assert server.faults == []
        assert [
            call
            for call in world.google.calls
            if not call.endswith(("get", "list", "Profile", "drafts.create"))
        ] == []
