import json
import os
import shutil
import tempfile
from itertools import product
from pathlib import Path

import pytest
from helpers import PHOTO, STYLE, save, small
from PIL import Image
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

METHODS = [f"secret<{number}>" for number in range(4)]
LAPTOP, PHONE = (1366, 650), (390, 700)
IN_SIGHT = """
const box = arguments[0].getBoundingClientRect();
return [box.top + 2, box.bottom - 2].every(y => document.elementFromPoint(box.left + 9, y) === arguments[0]);
"""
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
            save(Image.new("L", (60 + 6 * number, 50 + 5 * number), 30 * number), f"{method}/{content}__s.png")


@pytest.fixture(scope="module")
def chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium and chromedriver")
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
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    """A questionnaire, used as a participant would."""

    def __init__(self, driver, cli):
        self.driver, self.cli = driver, cli

    def open(self, methods=METHODS, *options, screen=LAPTOP):
        make_results(methods)
        self.cli("study-make", *methods, *options)
        self.screen(*screen)
        self.driver.get(Path("study.html").resolve().as_uri())

    def screen(self, width, height, zoom=1):
        metrics = {"width": width // zoom, "height": height // zoom, "deviceScaleFactor": zoom, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def __getitem__(self, name):
        return self.driver.find_element("id", name)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def brightest_first(self):
        return sorted(self.all("#results button"), key=lambda button: -self.driver.execute_script(BRIGHTNESS, button))

    def places(self):
        return [int(button.get_attribute("data-place")) for button in self.brightest_first()]

    def answer(self, *chosen, then="next"):
        buttons = self.brightest_first()
        for index in chosen:
            self.scrolled_to(buttons[index]).click()
        if then:
            self[then].click()

    def scrolled_to(self, target):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", target)
        return target

    def double_click(self, target):
        box = self.box(self.scrolled_to(target))
        place = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left"}
        for count, kind in product((1, 2), ("mousePressed", "mouseReleased")):
            self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", place | {"type": kind, "clickCount": count})

    def box(self, target):
        return self.driver.execute_script("return arguments[0].getBoundingClientRect().toJSON()", target)

    def in_sight(self, target):
        return self.driver.execute_script(IN_SIGHT, target)

    def save(self):
        """Chromium would replace a file of the same name, so each save gets a folder."""
        folder = Path(tempfile.mkdtemp(dir=".")).resolve()
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})
        self["save"].click()
        return until(lambda: [path for path in folder.glob("answers-*.csv") if path.stat().st_size])[0]

    def report(self, *files):
        return self.cli("study-score", *files, "--key", "study-key.json", "--json").json


def until(condition):
    return WebDriverWait(None, 20, 0.05).until(lambda _: condition())


@pytest.fixture
def page(chromium, cli):
    yield Page(chromium, cli)
    chromium.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})
    chromium.execute_script("localStorage.clear()")


@pytest.mark.parametrize(("kind", "sources"), [("style", 2), ("aesthetics", 0), ("ablation", 2)])
def test_from_clicks_to_scores(page, kind, sources):
    page.open(METHODS, "--kind", kind)
    assert "secret" not in Path("study.html").read_text()
    for _ in range(3):
        assert len(page.all("#sources img")) == sources
        page.answer(3, 3, 0, 1, then=None)  # the second click undoes the first
        assert not page["next"].is_enabled()
        page.answer(2)
    page["participant"].send_keys('=Zoë, "Z"')
    file = page.save()
    assert "secret" not in file.read_text("utf-8")
    assert page.report(file)["scores"] == {method: points for points, method in enumerate(METHODS)}


def test_two_methods_are_a_forced_choice(page):
    page.open(METHODS[:2])
    assert not page["next"].is_enabled()
    for chosen in ((0,), (1, 0), (1,)):  # a later click changes the choice
        page.answer(*chosen)
    report = page.report(page.save())
    assert report["scores"] == pytest.approx({METHODS[1]: 2 / 3, METHODS[0]: 1 / 3})


def test_a_reload_keeps_the_answers_until_somebody_starts_again(page):
    page.open()
    page.answer(0, 1, 2)
    page.answer(3, then=None)
    order = [button.get_attribute("value") for button in page.all("#results button")]
    page.driver.refresh()
    assert (page["count"].text, page.places()) == ("2 of 3", [0, 0, 0, 1])
    assert [button.get_attribute("value") for button in page.all("#results button")] == order
    page["back"].click()
    assert page.places() == [1, 2, 3, 0]
    for reply, places in (("dismiss", [1, 2, 3, 0]), ("accept", [0, 0, 0, 0])):
        page["restart"].click()
        getattr(page.driver.switch_to.alert, reply)()
        page.driver.refresh()
        assert page.places() == places


@pytest.mark.parametrize("screen", [LAPTOP, PHONE])
def test_double_clicks_do_what_one_click_meant(page, screen):
    page.open(screen=screen)
    page.double_click(page.brightest_first()[0])
    page.answer(1, 2, then=None)
    page.double_click(page.brightest_first()[0])
    assert page.places() == [1, 2, 3, 0]
    page.double_click(page["next"])
    assert (page["count"].text, page.places()) == ("2 of 3", [0, 0, 0, 0])


def test_every_picture_can_be_enlarged_and_zooming_enlarges_too(page):
    page.open()
    tile = page.box(page.all("#results img")[0])["height"]
    for opener, picture in zip(page.all("#sources button, .enlarge"), page.all("#pictures img"), strict=True):
        opener.click()
        assert page["large"].get_attribute("src") == picture.get_attribute("src")
        assert page.box(page["large"])["height"] > 2 * tile
        page["close"].click()
    assert page.places() == [0, 0, 0, 0]
    page.screen(*LAPTOP, zoom=2)
    page.driver.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    assert 2 * page.box(page.all("#results img")[0])["height"] > 1.7 * tile


def test_six_methods_and_next_fit_a_laptop(page):
    page.open(list("abcdef"))
    assert all(page.in_sight(target) for target in page.all("#pictures img, #next"))


def test_the_artwork_and_next_stay_in_sight_on_a_phone(page):
    page.open(list("abcdef"), screen=PHONE)
    page.driver.execute_script("scrollTo(0, 1e5)")
    assert not page.in_sight(page.all("#results img")[0])
    assert all(page.in_sight(target) for target in (*page.all("#sources img, #next"), page.all("#results img")[-1]))


def test_the_last_screen_thanks_after_saving_and_the_latest_save_counts(page):
    page.open()
    for _ in range(3):
        page.answer(0, 1, 2)
    assert "Thank" not in page["end"].text
    page["participant"].send_keys("An")
    first = page.save()
    assert all(text in page["end"].text for text in ("Thank you", first.name))

    page["participant"].send_keys("n")
    assert "Thank" not in page["end"].text
    page["back"].click()
    page.answer(0, 3)  # the darkest takes the first place
    second = page.save()
    for files in ((first, second), (second, first)):
        report = page.report(*files)
        assert (report["participants"], report["answers"], report["scores"][METHODS[0]]) == (1, 3, 1)


def test_without_scripts_the_page_says_so(page):
    page.driver.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    page.open()
    assert "needs JavaScript" in page.driver.execute_script("return document.body.innerText")


@pytest.mark.parametrize("kind", ["style", "aesthetics"])
def test_questions_cover_every_style_before_any_twice(cli, kind):
    for content, style, folder in product(range(9), range(18), ("a", "b")):
        for path in (f"{folder}/{content}__{style}.png", f"coco/{content}.png", f"wikiart/{style}.png"):
            save(Image.new("L", (8, 8)), path)
    cli("study-make", "a", "b", "--questions", 18, "--kind", kind)
    pairs = [q["pair"].split("__") for q in json.loads(Path("study-key.json").read_text())["questions"].values()]
    assert [len(set(side)) for side in zip(*pairs, strict=True)] == [9, 18]


def test_a_result_of_another_shape_is_not_shown_stretched(cli):
    make_results(METHODS)
    save(Image.new("L", (50, 50)), f"{METHODS[0]}/a__s.png")
    assert "--fit crop" in cli.refuses("study-make", *METHODS)
    cli("study-make", *METHODS, "--fit", "crop")


def test_somebody_elses_page_is_kept(cli):
    make_results(METHODS)
    Path("study.html").write_text("<title>Mine</title>")
    assert "--force" in cli.refuses("study-make", *METHODS)
    assert not Path("study-key.json").exists()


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
    assert "another study's key" in cli.refuses("study-make", *METHODS, "--seed", 1, "--force")
    assert "at least two" in cli.refuses("study-make", METHODS[0])
    Path("a.csv").write_text("participant,question,first,second,third\np,study-00000000-1,A,B,C\n")
    assert "another study's" in cli.refuses("study-score", "a.csv", "--key", "study-key.json")
