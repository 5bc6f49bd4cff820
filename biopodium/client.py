"""A team's side of the API."""

import re
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import httpx
from rich.console import Console
from rich.progress import Progress

from scoring.problems import Refused

OUTAGE_SECONDS = 300


class Unreachable(Refused):
    pass


class Client:
    def __init__(self, address: str, token: str) -> None:
        if not (
            match := re.match(r"(https?://[^/\s]+)/(?:api/v1/)?competitions/([-\w]+)", address)
        ):
            raise Refused("Give the competition's address, like https://HOST/competitions/SLUG/.")
        if not re.fullmatch(r"[!-~]+", token.strip()):
            raise Refused("This is not a token. Make one on your account page.")
        self.competition = f"competitions/{match[2]}/"
        self.http = httpx.Client(
            base_url=f"{match[1]}/api/v1/",
            headers={"Authorization": f"Bearer {token.strip()}"},
            timeout=httpx.Timeout(300, connect=10),
        )

    def open_phase(self) -> str:
        phases = self._call("GET", self.competition)["phases"]
        if len(found := [phase["slug"] for phase in phases if phase["state"] == "open"]) != 1:
            names = ", ".join(f"{phase['slug']} ({phase['state']})" for phase in phases)
            if found:
                raise Refused(f"Several phases are open. Name one with --phase: {names}.")
            extended = f" With an extension, name its phase with --phase: {names}."
            raise Refused("No phase is open." + extended * bool(names))
        return str(found[0])

    def upload(self, paths: list[Path], fields: dict[str, str]) -> Any:
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            progress = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
            packed = [
                _zipped(p, scratch / str(n)) if p.is_dir() else p for n, p in enumerate(paths)
            ]
            task = progress.add_task("Uploading", total=sum(p.stat().st_size for p in packed))
            files = [("file", (p.name, stack.enter_context(p.open("rb")))) for p in packed]
            request = self.http.build_request("POST", "", data=fields, files=files)

            def body() -> Any:
                for chunk in request.stream:  # type: ignore[union-attr]
                    progress.advance(task, len(chunk))
                    yield chunk

            address = f"{self.competition}submissions/"
            return self._call("POST", address, content=body(), headers=request.headers)

    def wait(self, pk: int) -> Any:
        """The scored submission. The upload is safe by now, so an outage is waited out."""
        pause, answered = 0.05, time.monotonic()
        while True:
            time.sleep(pause)
            pause = min(pause * 1.3, 3)
            try:
                submission = self._call("GET", f"submissions/{pk}/")
            except Unreachable:
                if time.monotonic() - answered > OUTAGE_SECONDS:
                    raise
                continue
            answered = time.monotonic()
            if submission["state"] == "scored":
                return submission
            if submission["state"] in ("invalid", "failed"):
                raise Refused(submission["problems"])

    def _call(self, method: str, address: str, **options: Any) -> Any:
        try:
            response = self.http.request(method, address, **options)
        except httpx.HTTPError as error:
            raise Unreachable(f"{self.http.base_url} did not answer: {error}") from None
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        reply = (
            response.json()
            if is_json
            else {"detail": f"The server answered {response.status_code}."}
        )
        if response.is_success and is_json:
            return reply
        problems = (
            [reply["detail"]] if "detail" in reply else [f"{k}: {v}" for k, v in reply.items()]
        )
        raise (Unreachable if response.is_server_error else Refused)(problems)


def _zipped(folder: Path, scratch: Path) -> Path:
    """The folder's own name goes along, since it may say which protocol its files are for."""
    folder = folder.resolve()
    return Path(shutil.make_archive(str(scratch / folder.name), "zip", folder.parent, folder.name))
