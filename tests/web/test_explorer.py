"""The explorer's frame and its page for one user, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

import hinrec
from tests.web.browser import names, region, tab_to
from tests.web.running import TOKEN, running, wait_until
from tests.web.walker import FORMULA, MARKUP, ODD_IDS, town


def test_from_search_to_reasons_by_keyboard_alone(page, url):
    page.goto(url)
    expect(page.get_by_role("link", name="Ann Émery")).to_be_visible()
    page.keyboard.type("/emery\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ann Émery")
    expect(names(page, "History")).to_have_text([FORMULA, "b00"])
    expect(names(page, "Recommended")).to_have_count(10)
    tab_to(page, region(page, "Recommended").locator("a.row").first)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(region(page, "Explanation").get_by_role("heading", level=2)).to_have_text("Why b03")
    expect(page.locator(".node")).to_have_text(["Ann Émery", "Joanne", "b03"])
    for key in ["ArrowRight", "Tab", "Tab", "Enter", "Tab", "Space"]:
        page.keyboard.press(key)
    expect(page.locator("figcaption")).to_contain_text("Walks behind User-User-Business")
    page.keyboard.press("Escape")
    expect(page.locator("a.row:focus")).to_contain_text("b03")


def test_names_stay_text(page, url):
    page.goto(f"{url}/#source=ann")
    expect(region(page, "Explanation").get_by_role("heading", level=2)).to_have_text(
        f"Why {MARKUP}"
    )
    expect(page.locator(".node", has_text=MARKUP)).to_have_count(3)
    expect(page.locator(".node", has_text=FORMULA)).to_have_count(1)
    page.get_by_label("Search").fill("<img")
    expect(page.get_by_role("listbox").get_by_role("option")).to_contain_text([MARKUP] * 2)
    page.get_by_label("Value").fill(f"{MARKUP}?")
    page.keyboard.press("Enter")
    expect(page.locator(".rules .problem")).to_contain_text(MARKUP)
    assert page.locator("img").count() == 1
    assert page.evaluate("window.ran") is None


def test_odd_ids_survive_the_address_bar(page, url):
    page.goto(url)
    for id in ODD_IDS:
        page.get_by_role("link", name="hinrec").click()
        expect(page.locator(".tile").first).to_be_visible()
        page.get_by_label("Search").fill(id)
        with page.expect_response("**/recommend?*") as asked:
            page.get_by_role("listbox").get_by_role("option").filter(has_text="User").first.click()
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


def test_an_error_goes_when_the_filter_or_the_id_is_corrected(page, url):
    page.goto(f"{url}/#source=anne")
    expect(page.locator("#view")).to_contain_text("No User has the id 'anne'")
    page.goto(f"{url}/#source=ann&where=Location=Leads")
    expect(page.locator(".problem:visible")).to_contain_text("Did you mean 'Leeds'?")
    page.get_by_label("Filter by").select_option("Location")
    page.get_by_label("Value").fill("Leed")
    page.keyboard.press("Enter")
    expect(page.locator(".rules .problem")).to_contain_text("No Location is 'Leed'")
    page.keyboard.type("s\n")
    expect(names(page, "Recommended")).to_have_text(["b97", "b98", "b99"])
    expect(page.locator(".problem:visible")).to_have_count(0)


def test_a_numeric_property_can_be_compared(page, url):
    page.goto(f"{url}/#source=ann")
    page.get_by_label("Filter by").select_option("price")
    page.get_by_label("Comparison").select_option("≥")
    page.get_by_label("Value").fill("10")
    page.keyboard.press("Enter")
    expect(names(page, "Recommended")).to_have_text(["b03"])


def test_an_entry_has_its_reason_and_any_other_item_a_why_not(page, url, fitted_files):
    model = hinrec.load_model(fitted_files[0])
    entries = model.recommend("u1", 15, reasons=True)
    page.goto(f"{url}/#model=movies&source=u1")
    expect(page.locator(".reason")).to_have_text(entries["reason"][0])
    expect(page.locator(".part").first).to_be_hidden()
    page.get_by_label("Why not another Movie?").fill(entries["target"][14])
    page.keyboard.press("Enter")
    expect(page.locator(".reason")).to_have_text(model.why_not("u1", entries["target"][14]).message)


def test_each_rule_shows_its_effect(page, url, fitted_files):
    model, rules = hinrec.load_model(fitted_files[0]), {}

    def check(**more):
        rules.update(more)
        listed = model.recommend("u1", **rules)
        expect(names(page, "Recommended")).to_have_text(listed["target_name"].tolist())
        return listed["target"]

    page.goto(f"{url}/#model=movies&source=u1")
    first = check()[0]
    page.get_by_role("button", name="Hide").click()
    check(deny=[first])
    page.get_by_label("Filter by").select_option("Genre")
    page.get_by_label("Value").fill("Mystery")
    page.get_by_role("button", name="Boost").click()
    check(boost={"Genre=Mystery": 3})
    page.get_by_text("More rules").click()
    page.get_by_label("Attribute to cap").select_option("Genre")
    page.get_by_role("button", name="Cap", exact=True).click()
    check(cap={"Genre": 2})
    page.get_by_label("Diversity").fill("0.8")
    check(diversity=0.8)
    page.get_by_role("button", name="Remove cap Genre=2").click()
    check(cap={})


def test_an_unknown_model_is_named(page, url):
    page.goto(f"{url}/#model=films&source=ann")
    expect(page.locator("#view")).to_have_text(
        "No model is called “films”. Served: town, movies, restaurants."
    )
    page.get_by_label("Model").select_option("town")
    expect(page.locator(".tile").first).to_be_visible()


@pytest.mark.parametrize("click", [False, True], ids=["left alone", "in use"])
def test_a_replaced_file_brings_a_notice_and_one_model_on_the_whole_page(page, tmp_path, click):
    town(1).save(tmp_path / "town")
    with running(tmp_path / "town") as url:
        if click:
            page.add_init_script("window.setInterval = () => {}")
        page.goto(f"{url}/#source=ann&target=7")
        expect(region(page, "Explanation").locator("strong")).to_have_text("1.000")
        version = page.request.get(f"{url}/models").json()[0]["version"]
        town(50).save(tmp_path / "town")
        wait_until(lambda: page.request.get(f"{url}/models").json()[0]["version"] != version)
        if click:
            names(page, "Recommended").nth(1).click()
        expect(page.get_by_role("status")).to_contain_text("The file of town was replaced")
        expect(region(page, "Explanation").locator("strong")).to_have_text(re.compile(r"^5\d\."))
        scores = region(page, "Recommended").locator(".figure").all_inner_texts()
        assert min(map(float, scores)) > 49


@pytest.mark.parametrize(
    ("place", "last"),
    [
        ("model=movies&source=u1", ".node"),
        ("model=restaurants&source=u1", ".reason"),
        ("model=movies&view=model", ".node"),
        ("model=movies&view=item&item=m1", ".row"),
        ("model=movies&view=new&like=m1", ".reason"),
        ("model=movies&view=compare&source=u1", ".row"),
        ("model=movies&view=metapaths&path=User-Movie-Genre-Movie", "pre"),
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
        expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
            "That is not the token."
        )
        page.get_by_label("Token", exact=True).fill(TOKEN)
        page.keyboard.press("Enter")
        expect(names(page, "Recommended")).to_have_count(10)
        assert TOKEN not in page.url
