"""A Harbor environment with no container: each command sees a root of its own, by bubblewrap."""

import asyncio
import os
import shutil
from pathlib import Path

from harbor.environments.base import BaseEnvironment, ExecResult


class LocalEnvironment(BaseEnvironment):
    @staticmethod
    def type():
        return "local"

    def _validate_definition(self):
        self.root = self.trial_paths.trial_dir / "root"

    def _here(self, path):
        return self.root / str(path).lstrip("/")

    async def start(self, force_build):
        for folder in ["tmp", "logs/agent", "logs/verifier", "logs/artifacts"]:
            self._here(folder).mkdir(parents=True)
        shutil.copytree(self.environment_dir / "app", self._here("app"))

    async def stop(self, delete):
        shutil.rmtree(self.root)

    async def upload_file(self, source_path, target_path):
        shutil.copy(source_path, self._here(target_path))

    async def upload_dir(self, source_dir, target_dir):
        shutil.copytree(source_dir, self._here(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path, target_path):
        shutil.copy(self._here(source_path), target_path)

    async def download_dir(self, source_dir, target_dir):
        shutil.copytree(self._here(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(self, command, cwd=None, env=None, timeout_sec=None, user=None):
        system = [path for path in ["/usr", "/bin", "/lib", "/lib64", "/etc"] if Path(path).exists()]
        process = await asyncio.create_subprocess_exec(
            os.environ["BWRAP"],
            *["--bind", self.root, "/", "--dev", "/dev", "--unshare-pid", "--proc", "/proc"],
            *[word for path in system for word in ("--ro-bind", path, path)],
            *["--die-with-parent", "--chdir", cwd or "/app", "bash", "-c", command],
            env={"PATH": "/usr/bin:/bin", "HOME": "/tmp", **(self._merge_env(env) or {})},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
        )
        stdout, stderr = await process.communicate()
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=process.returncode)
