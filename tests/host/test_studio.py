"""The studio's server, without a browser."""

import errno
import os
import shutil
import time

import numpy as np
import pytest

from microear import datasets
from microear.studio.app import create_app, open_server
from microear.studio.workbench import Workbench
from tests.host.support import spoken, write


class Studio:
    def __init__(self, folder):
        self.bench = Workbench(folder)
        self.client = create_app(self.bench).test_client()

    def post(self, path, **body):
        return self.client.post(f"/api/{path}", json=body)

    def settled(self):
        while (state := self.client.get("/api/state").json)["busy"]:
            time.sleep(0.02)
        return state

    def record(self, **request):
        """Say one word, and return the last thing that the page would show."""
        assert self.post("record", source="browser", rate=8000, **request).status_code == 200
        sound = np.pad(spoken(), 6000).tobytes()
        while True:
            view = self.client.post("/api/session", data=sound, mimetype="application/octet-stream")
            if not view.json["running"]:
                return view.json
            sound = b""
            time.sleep(0.02)


@pytest.fixture
def studio(tmp_path):
    write(tmp_path / "project" / "on" / "ann_1.wav", spoken("one"))
    studio = Studio(tmp_path / "project")
    yield studio
    studio.bench.stop_session()
    studio.settled()


def test_it_listens_on_loopback_only(tmp_path):
    server, _ = open_server(tmp_path)
    with server:
        assert server.socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(studio, headers):
    assert studio.client.get("/api/state", headers=headers).status_code == 403
    assert (
        studio.client.post("/api/settings", json={"takes": 9}, headers=headers).status_code == 403
    )
    assert studio.settled()["settings"]["takes"] == 5


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("settings", {"takes": 0}),
        ("settings", {"words": [1]}),
        ("settings", {"words": ["a\0"]}),
        ("settings", {"bank": {"bands": 99}}),
        ("settings", {"port": "spy://COM1?file=log"}),
        ("discard", {"ids": ["../take.wav"]}),
        ("record", {"source": "browser", "rate": 8000, "part": "..", "prompts": ["on"]}),
        ("listen", {"source": "browser", "rate": 8000, "sensitivity": 50}),
        ("jobs/other", {}),
        ("undo", {}),
    ],
)
def test_a_bad_request_gets_a_message(studio, path, body):
    answer = studio.post(path, **body)
    assert answer.status_code == 400 and answer.json["error"]


def test_a_deleted_take_comes_back_even_after_a_restart(studio):
    path = studio.bench.project.folder / "on" / "ann_1.wav"
    content = path.read_bytes()
    studio.post("discard", ids=[studio.settled()["takes"][0]["id"]])
    assert not datasets.scan(path.parents[1])
    write(path, spoken("two"))
    restarted = Studio(path.parents[1])
    restarted.post("undo")
    assert len(restarted.settled()["takes"]) == 2
    assert path.with_stem("ann_1-restored").read_bytes() == content


def test_a_full_disk_shows_nothing_as_saved_and_keeps_the_old_take(studio, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    (old,) = studio.settled()["takes"]
    request = {"part": "train", "prompts": ["on"], "replacing": old["id"]}
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", no_space)
        view = studio.record(**request)
    assert view["saved"] == 0 and "No space left" in view["error"]
    assert os.listdir(studio.bench.project.folder / "on") == ["ann_1.wav"]
    assert studio.record(**request)["saved"] == 1
    (new,) = studio.settled()["takes"]
    assert new["id"] != old["id"] and studio.settled()["can_undo"]


def test_test_takes_stay_out_of_training(studio):
    studio.post("settings", words=["../off"])
    studio.record(part="test", prompts=["../off"])
    folder = studio.bench.project.folder
    assert datasets.load(folder).words == ("on",)
    assert datasets.load(folder / "_test_").words == ("../off",)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_nothing_is_written_through_a_link_out_of_the_project(studio, tmp_path):
    (tmp_path / "outside").mkdir()
    (studio.bench.project.folder / "off").symlink_to(tmp_path / "outside")
    studio.post("settings", words=["off"])
    assert "leads out of" in studio.record(part="train", prompts=["off"])["error"]
    assert not os.listdir(tmp_path / "outside")


def test_doubtful_takes_are_flagged_and_the_rest_are_not(demo_takes, demo_model, tmp_path):
    shutil.copytree(demo_takes / "train", tmp_path, dirs_exist_ok=True)
    demo_model.save(tmp_path / "words.model")
    write(tmp_path / "one" / "mislabelled.wav", spoken("six"))
    write(tmp_path / "two" / "loud.wav", np.clip(spoken("two") * 6, -1, 1))
    (tmp_path / "nine" / "empty.wav").touch()
    state = Studio(tmp_path).settled()
    doubts = {take["word"]: " ".join(take["doubts"]) for take in state["takes"] if take["doubts"]}
    assert sorted(doubts) == ["nine", "one", "two"]
    assert "closer to “six”" in doubts["one"] and "clipped" in doubts["two"]
    assert "empty.wav is empty" in doubts["nine"]
