import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")

# Cells and figures' texts that lie outside their box or the window, or are too small to read.
HARD_TO_READ = """() => [...document.querySelectorAll("td, svg text")].filter((each) => {
    if (each.closest("details:not([open])")) return false;
    const own = each.getBoundingClientRect();
    const box = each.closest("svg, .scroll").getBoundingClientRect();
    const below = each.closest("svg") && (own.bottom > box.bottom + 1 || own.top < box.top - 1);
    const beside = own.left < box.left - 1 || own.right > Math.min(box.right, innerWidth) + 1;
    return below || beside || Math.max(own.width, own.height) < 9;
}).map((each) => `${each.closest("figure").id}: ${each.textContent}`)"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@contextmanager
def opened(browser, path, width=1280):
    """The page must load nothing else, and raise no error or dialog."""
    page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
    problems, requests = [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda problem: problems.append(problem))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    yield page
    assert page.locator("img, b, main script").count() == 0
    assert problems == []
    assert requests == [path.as_uri()]


@pytest.mark.parametrize("width", [390, 1280])
def test_both_pages_hide_nothing_at_this_width(browser, reported, validated, width):
    for path in (reported / "report.html", validated / "validation.html"):
        with opened(browser, path, width) as page:
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert page.evaluate(HARD_TO_READ) == []
            hidden = "(box) => box.scrollHeight - box.clientHeight"
            assert page.locator("section .scroll").first.evaluate(hidden) == 0


def test_a_phone_shows_each_leaderboard_score_under_its_heading(browser, reported):
    with opened(browser, reported / "report.html", 390) as page:
        assert not page.locator("#leaderboard").is_visible()
        page.locator("#leaderboards summary").click()
        assert page.evaluate(HARD_TO_READ) == []
        headings = "(cells) => cells.map((cell) => getComputedStyle(cell, '::before').content)"
        assert '"mAP"' in page.locator("#leaderboard tr:first-child td").evaluate_all(headings)


def test_a_link_unfolds_the_leaderboard_which_sorts(browser, reported):
    with opened(browser, reported / "report.html") as page:
        page.get_by_role("link", name="Leaderboards").click()
        headings = page.locator("#leaderboard th").all_inner_texts()

        def sorted_by(title):
            page.locator("#leaderboard").get_by_role("button", name=title).click()
            cells = page.locator(f"#leaderboard td:nth-child({headings.index(title) + 1})")
            return cells.all_inner_texts()

        first, second = ([float(text) for text in sorted_by("AUC")] for _ in range(2))
        assert first == sorted(first, reverse=True) != second == sorted(second)
        models = sorted_by("Model")
        assert models == sorted(models)


def test_hostile_names_are_shown_as_text(browser, reported, validated, hostile_names):
    with opened(browser, reported / "report.html") as page:
        columns = page.locator("#columns td:first-child").all_text_contents()
        assert set(hostile_names.values()) <= set(columns)
        assert hostile_names["amount"] in page.locator("#importance-bars text").all_text_contents()
    with opened(browser, validated / "validation.html") as page:
        assert "<b>$a$</b>" in page.locator("#by-1 text").all_text_contents()
        assert "<b>$a$</b>" in page.locator("#by-1-scores td").all_text_contents()
        assert hostile_names["amount"] in page.locator("#against-1 h3").inner_text()
    assert "\n'=B1," in (validated / "by-1-scores.csv").read_text(encoding="utf-8")
