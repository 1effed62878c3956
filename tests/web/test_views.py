"""The explorer's other views and the API's page, in Chromium."""

import re
from itertools import pairwise

from playwright.sync_api import expect

import hinrec
from tests.web.browser import names, region, tab_to
from tests.web.running import running
from tests.web.walker import FORMULA, MARKUP, town


def test_searching_for_an_item_opens_its_page(page, url):
    page.goto(f"{url}/#source=cy")
    expect(page.get_by_role("heading", level=1)).to_have_text("Joanne")
    page.keyboard.type("/b00\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("b00")
    expect(names(page, "Similar")).to_have_text([FORMULA, MARKUP])
    expect(names(page, "Who likes it")).to_have_text(["Ann Émery", MARKUP])
    names(page, "Whom to offer it to").first.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Joanne")
    expect(page.get_by_role("heading", name=re.compile("Why (not )?b00"))).to_be_visible()
    region(page, "Explanation").get_by_role("link", name=FORMULA).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(FORMULA)


def test_a_new_users_list_follows_their_picks_by_keyboard_alone(page, url, fitted_files):
    model = hinrec.load_model(fitted_files[0])

    def expected(ratings):
        return model.add("User", "zoe", {"Movie": ratings})[0].recommend("zoe")

    page.goto(f"{url}/#model=movies")
    tab_to(page, page.get_by_role("link", name="New user", exact=True))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Find a Movie to like"))
    page.keyboard.type("m1\n")
    first = expected({"m1": 5})
    expect(names(page, "Recommended")).to_have_text(first["target_name"].tolist())
    tab_to(page, region(page, "Recommended").get_by_role("button", name="Dislike").first)
    page.keyboard.press("Enter")
    second = expected({"m1": 5, first["target"][0]: 1})
    expect(names(page, "Recommended")).to_have_text(second["target_name"].tolist())
    expect(region(page, "Recommended").locator(".change").first).to_be_visible()
    expect(region(page, "Picks").get_by_role("button", pressed=True)).to_have_count(2)
    assert region(page, "Recommended").evaluate("card => card.contains(document.activeElement)")


def test_two_models_stand_side_by_side(page, tmp_path, town_file):
    town(5).save(tmp_path / "other")
    with running(town_file, tmp_path / "other") as url:
        page.goto(url)
        page.get_by_role("link", name="Compare").click()
        region(page, "Choose a User").get_by_role("link", name="Ann Émery").click()
        expect(region(page, "town")).to_contain_text("10 of 10 in both lists")
        for name, bonus, other in ("town", 1, "other"), ("other", 5, "town"):
            best = town(bonus).recommend("ann")["score"][0]
            figure = region(page, name).locator(".figure").first
            expect(figure).to_have_text(f"{best:.3f}#1 in {other}")


def test_a_metapath_is_built_by_mouse_and_by_keyboard(page, url):
    page.goto(f"{url}/#view=metapaths")
    page.locator(".node > span", has_text="User").click()
    page.get_by_role("group", name="Next hop").get_by_text("RATED → Business").wait_for()
    page.locator(".node > span", has_text="Business").click()
    tab_to(page, page.get_by_role("button", name="→ Category"))
    page.keyboard.press("Enter")
    paths = hinrec.connect(town().network).paths("User").set_index("path")
    gain, pairs = paths.loc["User-Business-Category", ["gain", "pairs"]]
    for _ in range(2):  # before and after a reload
        result = region(page, "User-Business-Category")
        expect(result.locator("dd")).to_contain_text([f"{gain:.3f} bits", "%", f"{pairs:.0f}", "3"])
        expect(result.locator("tbody td")).to_have_text(
            ["Ann Émery", MARKUP, "1", MARKUP, MARKUP, "2"]
        )
        expect(result.locator("pre")).to_contain_text("MATCH")
        expect(page.get_by_role("group", name="Hops so far").get_by_role("button")).to_have_count(4)
        page.reload()


def test_the_model_view_shows_the_accuracy_the_relations_and_the_schema(page, url, fitted_files):
    model = hinrec.load_model(fitted_files[0])
    page.goto(f"{url}/#view=model")
    page.get_by_label("Model").select_option("movies")
    expect(page.locator(".node > span")).to_have_text(sorted(model.network.nodes))
    report = model.report
    figures = [f"{report.score:.4f}", f"{report.baseline_score:.4f}"]
    expect(region(page, "Accuracy").locator("dd")).to_contain_text(figures)
    relations = sorted(report.relation_weights, key=report.relation_weights.get, reverse=True)
    expect(region(page, "Which relations matter").locator("td:first-child")).to_have_text(relations)
    chosen = region(page, "What the fit chose")
    expect(chosen.locator("td:first-child")).to_have_text(model.summary()["component"].tolist())


def test_the_strongest_matches_are_the_librarys_and_link_to_their_topics(page, url, fitted_files):
    matches = hinrec.load_model(fitted_files[1]).matches("User-Age", "Restaurant-Word", n=8)
    page.goto(f"{url}/#model=restaurants")
    page.get_by_role("link", name="Topics").click()
    page.get_by_label("Rows").select_option("User-Age")
    page.get_by_label("Columns").select_option("Restaurant-Word")
    expect(page.locator(".matches li")).to_have_text(
        [
            f"{m.topic} {m.words} goes with {m.other_topic} {m.other_words}{m.strength:.3f}"
            for m in matches[matches["strength"] >= 0.0005].itertuples()
        ]
    )
    expect(page.locator(".heat tbody td").first).not_to_have_css("background-color", "transparent")
    page.locator(".matches li a").nth(1).click()
    expect(page.locator(".topic:focus h3")).to_contain_text(f"Topic {matches['other_topic'][0]} ")
    expect(page.locator(".topic:focus li").first).to_have_text(
        matches["other_words"][0].split(",")[0]
    )


def test_the_heat_map_is_readable_with_chinese_labels(page, url):
    """A label reads downwards, its characters are not turned, and it overlaps no other."""
    page.goto(f"{url}/#view=model")
    page.get_by_role("heading", level=1).wait_for()
    page.evaluate("""async () => {
        const { heatMap } = await import("./static/widgets/heatmap.js");
        const words = ["川菜, 火锅, 麻辣", "粤菜, 早茶", "日本料理, 寿司"];
        const matches = words.flatMap((row, i) => words.map((column, j) => (
            { topic: i, words: row, other_topic: j + 11, other_words: column, strength: 1 }
        )));
        document.querySelector("#view").replaceChildren(heatMap(matches, () => "#", () => "#"));
    }""")
    labels = page.locator(".heat thead a").evaluate_all("""links => links.map(link => {
        const box = (index) => {
            const range = new Range();
            range.setStart(link.lastChild, index);
            range.setEnd(link.lastChild, index + 1);
            return range.getBoundingClientRect().toJSON();
        };
        const { writingMode, textOrientation, rotate, transform } = getComputedStyle(link);
        const style = [writingMode, textOrientation, rotate, transform];
        return { style, first: box(0), second: box(1), cut: link.scrollHeight > link.clientHeight };
    })""")
    assert len(labels) == 3
    for label in labels:
        assert label["style"] == ["vertical-rl", "mixed", "none", "none"]
        assert label["second"]["top"] >= label["first"]["bottom"] - 1 > label["first"]["top"] + 8
        assert not label["cut"]
    assert all(a["first"]["right"] <= b["first"]["left"] for a, b in pairwise(labels))


def test_the_api_page_runs_its_examples_offline(page, url):
    page.goto(f"{url}/docs")
    for name in "recommend", "recommend_many", "matches":
        operation = page.locator(f".opblock[id$='-{name}']")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Execute").click()
        expect(operation.locator(".live-responses-table tbody td").first).to_have_text("200")
