import json
import os
import shutil
import time
from pathlib import Path

import pytest
from helpers import PHOTO, STYLE, save, small
from PIL import Image

METHODS = [f"secret<{number}>" for number in range(4)]
BRIGHTNESS = """
const context = document.createElement("canvas").getContext("2d");
context.drawImage(arguments[0].firstChild, 0, 0);
return context.getImageData(1, 1, 1, 1).data[0];
"""


def make_results(methods):
    """A method's pictures are the brighter, the later it comes."""
    save(small(STYLE), "wikiart/s.png")
    for content in "abc":
        save(small(PHOTO), f"coco/{content}.png")
        for number, method in enumerate(methods):
            save(Image.new("L", (40 + number, 40), 30 * number), f"{method}/{content}__s.png")


@pytest.fixture
def browser(tmp_path):
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in (
        "headless",
        "disable-gpu",
        "disable-background-networking",
        "disable-component-update",
        "no-first-run",
    ):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


@pytest.mark.parametrize(("kind", "sources"), [("style", 2), ("aesthetics", 0), ("ablation", 2)])
def test_from_clicks_to_scores(cli, browser, kind, sources):
    make_results(METHODS)
    cli("study-make", *METHODS, "--kind", kind)
    assert "secret" not in Path("study.html").read_text()
    browser.get(Path("study.html").resolve().as_uri())
    for _ in range(3):
        assert len(browser.find_elements("css selector", "#sources img")) == sources
        buttons = browser.find_elements("css selector", "#results button")
        buttons.sort(key=lambda button: -browser.execute_script(BRIGHTNESS, button))
        for button in (buttons[3], buttons[3], *buttons[:3]):  # the second click undoes the first
            assert not browser.find_element("id", "next").is_enabled()
            button.click()
        browser.find_element("id", "next").click()
    browser.find_element("id", "participant").send_keys('=Zoë, "Z"')
    browser.find_element("id", "save").click()
    deadline = time.monotonic() + 20
    while not (files := list(Path().glob("answers-*.csv"))) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert "secret" not in files[0].read_text("utf-8")
    scores = cli("study-score", *files, "--key", "study-key.json", "--json").json["scores"]
    assert scores == {method: points for points, method in enumerate(METHODS)}


def test_many_methods_take_turns_six_at_a_time(cli):
    methods = list("abcdefghi")
    make_results(methods)
    cli("study-make", *methods)
    shown = [list(q["methods"].values()) for q in json.loads(Path("study-key.json").read_text())["questions"].values()]
    assert [len(question) for question in shown] == [6, 6, 6]
    assert sorted(method for question in shown for method in question) == sorted(2 * methods)


def test_a_key_is_never_lost_or_mixed_up(cli):
    make_results(METHODS)
    cli("study-make", *METHODS)
    cli("study-make", *METHODS)
    assert "another study's key" in cli.refuses("study-make", *METHODS, "--seed", 1)
    assert "at least three" in cli.refuses("study-make", *METHODS[:2])
    Path("a.csv").write_text("participant,question,first,second,third\np,study-00000000-1,A,B,C\n")
    assert "another study's" in cli.refuses("study-score", "a.csv", "--key", "study-key.json")
