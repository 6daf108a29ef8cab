"""The widget itself: it passes messages between the browser and the desk."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from analysis.core.errors import InputError, brief
from analysis.report.footage import Footage, as_jpeg, playable
from analysis.report.viewer import cards
from analysis.report.viewer.desk import Desk
from analysis.report.viewer.filters import Filters
from analysis.video.clip import VideoError

_HERE = Path(__file__).parent
_FRAME_SIZE = 224


class Viewer(anywidget.AnyWidget):
    """`page` is all that the browser shows, except the clip and its frames, which it asks for."""

    _esm = (_HERE / "viewer.js").read_text(encoding="utf-8")
    _css = (_HERE / "viewer.css").read_text(encoding="utf-8")
    page = traitlets.Dict().tag(sync=True)

    def __init__(self, desk: Desk) -> None:
        super().__init__(page=cards.page(desk) | {"turn": "", "message": "", "is_fault": False})
        self._desk = desk
        self._background = ThreadPoolExecutor(1)  # Converting a clip must not hold up the next key.
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<Viewer of {', '.join(self._desk.runs)}: it shows in JupyterLab, while the kernel runs>"

    def _receive(self, _: Any, request: dict[str, Any], buffers: list[bytes]) -> None:
        if request["action"] == "media":
            self._background.submit(self._send_media, request)
            return
        try:
            self._desk.read_review()
            outcome = {"message": self._act(request), "is_fault": False}
        except InputError as error:
            outcome = {"message": f"Not done: {error}", "is_fault": True}
        self.page = cards.page(self._desk) | outcome | {"turn": request["turn"]}

    def _act(self, request: dict[str, Any]) -> str:
        """Do what was asked, and say what was saved."""
        desk = self._desk
        match request["action"]:
            case "filter":
                desk.choose(Filters(**request["filters"]))
            case "step":
                desk.go_to(desk.position + request["by"])
            case "go":
                desk.go_to(request["to"])
            case "sign":
                desk.by = request["text"].strip()
            case "exclude":
                desk.toggle_exclusion()
                return f"Saved to {desk.path}"
            case "numbered" if request["number"] <= len(desk.categories):
                desk.write("category", desk.categories[request["number"] - 1])
                return f"Saved to {desk.path}"
            case "category" | "answer" | "note" as column:
                desk.write(column, request["text"].strip())
                return f"Saved to {desk.path}"
        return ""

    def _send_media(self, request: dict[str, Any]) -> None:
        item_id, key = request["item_id"], {"key": request["key"]}
        if item_id != self._desk.item_id:  # The user has moved on.
            return
        run = self._desk.runs[request["model"]]
        try:
            item = run.item(item_id)
            footage = Footage.of(run.scored.data, item)
            clip, kind = playable(footage, request["convert"])
            self.send(key | {"clip": {"type": kind, "warning": footage.warning}}, [clip])
            seen, caption = footage.seen(run.scored.run, _FRAME_SIZE, item.get("times"))
            self.send(key | {"frames": {"times": seen.times, "caption": caption}}, list(map(as_jpeg, seen.frames)))
        except VideoError as error:
            self.send(key | {"fault": f"No clip: {error}"})
        except Exception as error:  # In a thread, nobody would see it otherwise.
            self.send(key | {"fault": f"No clip: {brief(error)}"})
        self.send(key | {"stored": cards.stored_replies(self._desk, item_id)})
