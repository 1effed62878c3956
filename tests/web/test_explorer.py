"""The explorer and the API's page, in Chromium."""

import os

import pytest
from playwright.sync_api import expect

import hinrec
from tests.web.browser import chromium, find_chromium
from tests.web.running import TOKEN, running
from tests.web.walker import FORMULA, MARKUP, ODD_IDS

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no chromium on the PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def url(town_file, fitted_files):
    with running(town_file, *fitted_files) as url:
        yield url


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a breach of the policy or a foreign request."""
    faults, requests = [], []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: requests.append(request.url))
        yield page
    assert faults == []
    assert all(each.startswith(("http://127.0.0.1:", "data:")) for each in requests)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def names(page, name):
    return region(page, name).locator(".row .name")


def test_from_search_to_reasons_by_keyboard_alone(page, url):
    page.goto(url)
    expect(page.get_by_role("link", name="Ann Émery")).to_be_visible()
    page.keyboard.type("/emery\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ann Émery")
    expect(names(page, "History")).to_have_text([FORMULA, "b00"])
    expect(names(page, "Recommended")).to_have_count(10)
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("a.row:focus").count():
            break
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(region(page, "Reasons").get_by_role("heading")).to_have_text("Why b03")
    expect(page.locator(".spot")).to_have_text(["Ann Émery", "Joanne", "b03"])
    for key in ["ArrowRight", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("figcaption")).to_contain_text("Walks behind User-User-Business")
    page.keyboard.press("Escape")
    expect(page.locator("a.row:focus")).to_contain_text("b03")


def test_names_stay_text(page, url):
    page.goto(f"{url}/#source=ann")
    expect(region(page, "Reasons").get_by_role("heading")).to_have_text(f"Why {MARKUP}")
    expect(page.locator(".spot", has_text=MARKUP)).to_have_count(3)
    expect(page.locator(".spot", has_text=FORMULA)).to_have_count(1)
    page.locator("#search").fill("<img")
    expect(page.get_by_role("listbox").get_by_role("option")).to_contain_text([MARKUP])
    page.get_by_label("Value").fill(f"{MARKUP}?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1
    assert page.evaluate("window.ran") is None


def test_odd_ids_survive_the_address_bar(page, url):
    page.goto(url)
    for id in ODD_IDS:
        page.get_by_role("link", name="hinrec").click()
        expect(page.locator(".tile").first).to_be_visible()
        page.locator("#search").fill(id)
        with page.expect_response("**/recommend?*") as asked:
            page.keyboard.press("Enter")
        assert asked.value.json()["recommendations"][0]["source"] == id


def test_filters_narrow_the_list_and_survive_a_reload(page, url):
    page.goto(f"{url}/#source=ann")
    for key, value in [("Category", "Café"), ("Location", "Leeds")]:
        page.get_by_label("Filter by").select_option(key)
        page.get_by_label("Value").fill(value)
        page.keyboard.press("Enter")
    expect(names(page, "Recommended")).to_have_text(["b97", "b98"])
    page.reload()
    page.get_by_role("button", name="Remove Location=Leeds").click()
    expect(names(page, "Recommended")).to_have_text(["b50", "b97", "b98"])
    page.go_back()
    expect(names(page, "Recommended")).to_have_text(["b97", "b98"])


def test_the_model_view_shows_the_schema_and_each_component(page, url, fitted_files):
    model = hinrec.load_model(fitted_files[0])
    page.goto(f"{url}/#view=model")
    page.get_by_label("Model").select_option("movies")
    expect(page.locator(".spot > span")).to_have_text(sorted(model.network.nodes))
    chosen = region(page, "What the fit chose")
    expect(chosen.locator("td:first-child")).to_have_text(model.summary()["component"].tolist())
    expect(chosen.get_by_role("columnheader")).to_contain_text(["gain", "weight"])


def test_topics_and_their_heat_map(page, url, fitted_files):
    model = hinrec.load_model(fitted_files[1])
    page.goto(f"{url}/#model=restaurants")
    page.get_by_role("link", name="Topics").click()
    page.get_by_label("Rows").select_option("User-Age")
    page.get_by_label("Columns").select_option("Restaurant-Cuisine")
    page.get_by_label("Feature").select_option("Restaurant-Word")
    matches = model.matches("User-Age", "Restaurant-Cuisine")
    expect(page.locator(".heat tbody td")).to_have_count(len(matches))
    best = matches.iloc[0]
    title = f"{best['words']} × {best['other_words']}: {best['strength']:.3f}"
    expect(page.locator(".heat tbody td").first).to_have_attribute("title", title)
    expect(page.locator(".topic li").first).to_have_text(model.topics("Restaurant-Word")["word"][0])


@pytest.mark.parametrize(
    ("place", "last"),
    [
        ("model=movies&source=u1", ".spot"),
        ("model=restaurants&source=u1", ".part"),
        ("model=movies&view=model", ".spot"),
        ("model=restaurants&view=topics", ".heat"),
    ],
)
def test_nothing_overflows_a_narrow_screen(page, url, place, last):
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{url}/#{place}")
    expect(page.locator(last).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 340


def test_on_a_narrow_screen_opening_an_entry_brings_its_reasons_into_view(page, url):
    page.set_viewport_size({"width": 340, "height": 600})
    page.goto(f"{url}/#source=ann")
    names(page, "Recommended").nth(1).click()
    expect(page.get_by_role("heading", name="Why b03")).to_be_in_viewport()


def test_the_page_asks_for_the_token_until_it_is_right(page, town_file):
    with running(town_file, token=TOKEN) as url:
        page.goto(f"{url}/#source=ann")
        page.get_by_label("Token", exact=True).fill("not-the-token")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("That is not the token.")
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(names(page, "Recommended")).to_have_count(10)
        assert TOKEN not in page.url


def test_the_api_page_works_offline(page, url):
    page.goto(f"{url}/docs")
    page.get_by_text("/health").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"status": "ok"')
