"""The studio in real Chromium, with a file for a microphone and an emulated Nano."""

import shutil
import threading

import numpy as np
import pytest

from microear import MissingToolError, datasets, deployment
from microear.studio.app import open_server
from tests.host.support import spoken, write

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
PATIENCE_MS = 180_000
WORD = "<b>开灯</b>"


@pytest.fixture
def microphone(tmp_path):
    sound = np.concatenate([np.pad(spoken("seven", seed), (5000, 2000)) for seed in range(4)])
    return write(
        tmp_path / "microphone.wav", sound + np.random.default_rng(0).normal(0, 0.001, len(sound))
    )


@pytest.fixture
def project(demo_takes, tmp_path):
    folder = tmp_path / "project"
    for word in ("one", "two", "six"):
        shutil.copytree(demo_takes / "train" / word, folder / word)
        shutil.copytree(demo_takes / "test" / word, folder / "_test_" / word)
    return folder


@pytest.fixture
def page(project, microphone):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if not chromium:
        raise MissingToolError("Chromium is not installed.")
    server, bench = open_server(project)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    fakes = [
        "--use-fake-ui-for-media-stream",
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone}",
    ]
    address, faults = f"http://127.0.0.1:{server.port}/", []
    with playwright.sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=chromium, args=fakes).new_page()
        page.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        page.on("pageerror", faults.append)
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        page.goto(address)
        yield page
    bench.stop_session()
    server.shutdown()
    assert not faults


def test_from_a_typed_word_to_a_listening_board(page, project, microphone):
    expect(page.locator("#train-grid .take")).to_have_count(30)
    page.fill("#new-words", WORD)
    page.fill("[data-setting=takes]", "3")
    page.click("#record")
    expect(page.locator("#prompt")).to_have_text(WORD)
    expect(page.locator("#status")).to_contain_text("Trained: 4 words")
    line = page.locator("#train-grid .line", has_text=WORD)
    expect(line.locator(".take")).to_have_text([WORD] * 3)
    assert sum(take.word == WORD for take in datasets.load(project).takes) == 3

    line.locator(".take").first.click()
    expect(page.locator("#inspector tr").nth(1)).to_contain_text(WORD)
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(line.locator(".take")).to_have_count(2)
    page.get_by_role("button", name="Undo delete").click()
    expect(line.locator(".take")).to_have_text([WORD] * 3)
    line.locator(".word").click()
    expect(page.locator("#inspector")).to_contain_text("3 takes overlaid")
    page.keyboard.press("Escape")

    page.click("nav >> text=Test")
    page.click("#score")
    expect(page.locator("#test-outcome tr", has_text="closest")).to_contain_text("100.0% (9/9)")

    page.click("nav >> text=Live")
    page.click("#listen")
    expect(page.locator("#history")).to_contain_text(f"s: {WORD}")

    with deployment.emulate("nano", microphone) as board:
        page.click("nav >> text=Board")
        page.fill("[data-setting=port]", board.port)
        page.click("#deploy")
        expect(page.locator("#deploy-outcome")).to_contain_text("is listening")
        page.click("nav >> text=Live")
        page.select_option("#live-source", "onboard")
        page.click("#listen")
        expect(page.locator("#health")).to_contain_text("CPU")
        expect(page.locator("#history")).to_contain_text(f"s: {WORD}")
        page.click("nav >> text=Takes")
        page.select_option("#source", "board")
        line.locator(".add").click()
        expect(line.locator(".take")).to_have_count(4)
        expect(page.locator("#recorder")).to_be_hidden()

    page.click("nav >> text=Filters")
    expect(page.locator("#cost")).to_contain_text("%")
    usual = float(page.locator("#cost span").first.inner_text()[:-1])
    page.fill("[name=bands]", "8")
    expect(page.locator("#cost span").first).not_to_have_text(f"{usual}%")
    assert float(page.locator("#cost span").first.inner_text()[:-1]) < usual - 3
    expect(page.locator("#problems")).to_be_empty()
