"""The page, in headless Chromium. Set PERCEPT_SCREENSHOTS to a folder to keep a picture from the end of each test."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bandits import logged, play, tastes
from browser import Browser
from curved_streams import prices, ring
from harness import PATIENCE_S, ROOT, dense, free_ports, wait_for
from selenium.webdriver.common.keys import Keys
from web_client import nginx, start_web, write_tokens

pytestmark = pytest.mark.tools

MARKUP = "<img src=x onerror=document.title='hit'><b>&amp;</b>"
TRIAL, POINTS, CONFUSION = (f"[aria-label='{title}']" for title in ("Try an example", "Restore points", "Confusion"))
FIELDS, LEARNED, DECISIONS, CLASSES, SHADOWS = (f"[aria-label='{title}']" for title in (
    "Fields", "What it learned", "Decisions", "Change a class", "Shadows"))
BOUNDARY, CURVES = "[aria-label='Decision boundary'] canvas", "[aria-label='Learning curves'] canvas"


@pytest.fixture(scope="session")
def chromium():
    browser = Browser()
    yield browser
    browser.close()


@pytest.fixture
def page(chromium, request):
    chromium.set_screen()
    yield chromium
    if "PERCEPT_SCREENSHOTS" in os.environ:
        chromium.save(Path(os.environ["PERCEPT_SCREENSHOTS"]) / f"{request.node.name}.png")
    chromium.driver.get("about:blank")
    assert [line for line in chromium.complaints() if "Failed to fetch" not in line] == []


def teach_mail(web, classes=("ham", "spam")):
    texts = ["Lunch at noon", "Win a free prize"]
    web.call("create", "mail", classes=list(classes))
    web.call("learn", "mail", examples=[{"text": texts[k % 2], "y": classes[k % 2]} for k in range(40)])


def clouds(seed, centre, count=600):
    rng = np.random.default_rng(seed)
    y = rng.choice([-1, 1], count)
    return rng.normal(size=(count, 2)) + np.outer(y, centre), y


def ask(page, typed):
    page.paste("textarea", typed)
    page.type(Keys.ENTER)
    page.find(".verdict")


def bars(page, title):
    return page.run("return [...document.querySelectorAll(arguments[0])].map((row) => "
                    "[row.firstChild.textContent, row.lastChild.textContent])", f"[aria-label={title}] > div")


def test_the_list_is_live(web, page):
    teach_mail(web)
    page.open(web.url)
    page.wait_for_text("2 models")
    stats = web.call("stats", "mail")
    assert page.rows("tbody")[1] == ["mail", "40", "0", f"{stats['recent']['error']:.1%}", "50.0%",
                                     f"{stats['memory_bytes'] / 1024:.3g}\xa0KiB"]
    web.call("create", "fooled", algorithm="perceptron")
    page.wait_for_text("3 models")
    web.call("learn", "fooled", examples=[{"x": [1], "y": y} for y in (1, -1) * 200])
    page.wait_for_text("alarm", "tbody")
    name, examples, rate, *_ = page.rows("tbody")[1]
    assert (name, examples) == ("fooledalarm", "400") and 100 <= float(rate) <= 400
    web.call("drop", "fooled")
    page.wait_for_text("2 models")
    loaded = page.run("return performance.getEntriesByType('resource').map(({name}) => name)")
    assert len(loaded) > 5 and all(url.startswith(web.url) for url in loaded)


def test_a_models_curves_confusion_settings_and_restore_points_are_there_on_opening(web, page):
    rng = np.random.default_rng(1)
    y = rng.integers(0, 3, 3000)
    web.call("create", "kinds", classes=[2, 0, 1], ngrams=2)
    web.daemon.call("learn", model="kinds", packed=dense(rng.normal(size=(3000, 3)) + np.eye(3)[y] * 2, y))
    web.call("save", "kinds", tag="first")
    history = web.call("history", "kinds")
    page.open(web.url, "kinds")
    page.wait_for_text("ngrams", ".settings")
    assert page.series(CURVES) == [[[point["examples"], point[name]] for point in history["curve"]]
                                   for name in ("error", "baseline")]
    assert len(page.texts(CURVES)) == 2 and not page.texts(BOUNDARY)
    counts = {(cell["actual"], cell["predicted"]): cell["count"] for cell in history["confusion"]}
    assert page.rows(f"{CONFUSION} tbody") == [[str(a), *(str(counts[a, b]) for b in range(3))] for a in range(3)]
    assert dict(zip(page.texts(".settings dt"), page.texts(".settings dd"))).items() >= {
        "algorithm": "auto", "ngrams": "2", "label_delay": "1024", "classes": "2, 0, 1"}.items()
    assert page.rows(f"{POINTS} tbody")[0][::2] == ["first", "3,000"]
    web.call("learn", "kinds", x=[1], y=1)
    wait_for(lambda: page.series(CURVES)[0][-1][0] == 3001)
    page.find("[aria-label='Roll back to first']").click()
    page.answer()
    page.wait_for_text("before-rollback", f"{POINTS} tbody")
    assert web.daemon.examples("kinds") == 3000
    web.call("drop", "kinds")
    page.wait_for_text("There is no model of this name")


def test_many_classes_show_their_commonest_mistakes_and_take_a_typed_label(web, page):
    web.call("create", "many", classes="open")
    web.call("learn", "many", examples=[{"text": f"w{max(k % 20, 1)}", "y": 2**60 + k % 20} for k in range(2000)])
    web.call("learn", "many", text="w1", y="7")
    page.open(web.url, "many")
    page.wait_for_text("open", ".settings .chosen")
    assert page.run("return [...document.querySelectorAll('#classes option')].pop().value") == '"7"'
    page.wait_for_text("among 21 classes", CONFUSION)
    assert set(page.rows(f"{CONFUSION} tbody")[0][:2]) == {str(2**60), str(2**60 + 1)}
    ask(page, "w7")
    page.wait_for_text(f"It predicts {2**60 + 7}")
    for label in (2**60 + 3, '"7"', "new"):
        page.paste("[aria-label=Label]", str(label))
        page.type(Keys.ENTER)
        page.wait_for_text(f"Learned as {label}")
    assert web.call("stats", "many")["classes"] == [2**60 + k for k in range(20)] + ["7", "new"]


def test_by_keyboard_alone_an_example_is_predicted_explained_and_taught(web, page):
    teach_mail(web)
    page.open(web.url)
    page.wait_for_text("2 models")
    page.tab_to("mail")
    page.type(Keys.ENTER)
    page.find("textarea")
    page.tab_to("Example")
    page.type("A free lunch at noon", Keys.ENTER)
    page.wait_for_text("It predicts ham")
    before = web.call("predict", "mail", text="A free lunch at noon", explain=True)
    spam = before["probabilities"][0]
    assert bars(page, "Classes") == [["ham", f"{1 - spam:.1%}"], ["spam", f"{spam:.1%}"]]
    assert bars(page, "Reasons") == [[reason["feature"], f"{-reason['contribution']:+.2f}".replace("-", "−")]
                                     for reason in before["explanations"][0]]
    page.tab_to("spam")
    page.type(Keys.SPACE)
    page.wait_for_text("Learned as spam")
    after = web.call("predict", "mail", text="A free lunch at noon")["probabilities"][0]
    assert after > spam and f"went from {spam:.1%} to {after:.1%}" in page.texts(TRIAL)[0]
    page.wait_for_text("41", ".tiles .figure")
    page.tab_to("The name of a new restore point")
    page.type("taught", Keys.ENTER)
    page.wait_for_text("taught", f"{POINTS} tbody")


def test_an_example_may_be_pasted_in_any_of_its_forms(web, page):
    web.daemon.cli("learn", ROOT / "docs/examples/mail.csv", "--model", "inbox", "--label", "kind", "--text", "body",
                   "--algorithm", "auto")
    x = {"sender": "new.example", "links": 3, "body": 'Claim a "free" prize, now'}
    expected = f"{web.call('predict', 'inbox', x=x)['probabilities'][0]:.1%}"
    page.open(web.url, "inbox")
    forms = {'ham,new.example,3,"Claim a ""free"" prize, now"': "a row",
             'new.example;3;Claim a free prize, now': "a row",
             'sender=new.example, links=3, body=Claim a "free" prize, now': "named fields",
             '{"sender": "new.example", "links": 3, "body": "Claim a free prize, now"}': "fields in JSON",
             '{"x": {"sender": "new.example", "links": 3}, "text": "Claim a free prize now", "y": 1}': "an example"}
    for typed, reading in forms.items():
        ask(page, typed)
        assert bars(page, "Classes")[0] == ["spam", expected] and f"Read as {reading}" in page.texts(TRIAL)[0], typed
    ask(page, "see https://shop.example/?a=1")
    assert "Read as text" in page.texts(TRIAL)[0]
    for typed, words in (('{"links": }', "That is not JSON"), ('{"links": [[1]]}', 'x["links"]')):
        page.paste("textarea", typed)
        page.type(Keys.ENTER)
        page.wait_for_text(words, ".problem")
        assert not page.texts(".verdict")


def test_markup_in_labels_names_and_words_stays_text(web, page):
    web.call("create", "odd", classes="open", roles={MARKUP: "number"}, absent=[MARKUP])
    x, y = clouds(1, [1, 1], 200)
    web.call("learn", "odd", examples=[{"x": {MARKUP: a, "b": b}, "y": MARKUP if label > 0 else "\u202e</td>"}
                                       for (a, b), label in zip(x.tolist(), y)])
    page.open(web.url, "odd")
    assert MARKUP in page.find(BOUNDARY).get_attribute("aria-label")
    ask(page, f'{{"{MARKUP}": 3, "b": 3}}')
    assert page.texts(".verdict") == [f"It predicts {MARKUP}"] and bars(page, "Classes")[0][0] == MARKUP
    assert f"{MARKUP}=3" in dict(bars(page, "Reasons"))
    page.tab_to(MARKUP)
    page.type(Keys.ENTER)
    page.wait_for_text(f"Learned as {MARKUP}")
    page.paste(f"{POINTS} input", MARKUP)
    page.type(Keys.ENTER)
    page.wait_for_text(MARKUP, POINTS)
    assert MARKUP in page.texts(f"{CONFUSION} th") and MARKUP in page.texts(".settings dd")
    assert page.run("return document.querySelectorAll('main img, main b').length") == 0 and page.driver.title != "hit"


def test_the_boundary_lies_where_the_score_is_zero_and_moves_with_the_model(web, page):
    def boundary_is_the_models():
        points = [point for point in page.series(BOUNDARY)[0] if point[0] is not None]
        scores = web.call("predict", "two", examples=[{"x": {"a": a, "b": b}} for a, b in points])["scores"]
        return len(points) > 30 and np.abs(scores).max() < 1e-4

    def learn(x, y):
        web.call("learn", "two", examples=[{"x": {"a": a, "b": b}, "y": int(label)} for (a, b), label in zip(x, y)])

    web.call("create", "two", algorithm="perceptron")
    learn(*clouds(1, [1, 1]))
    page.open(web.url, "two")
    assert boundary_is_the_models() and "over a and b" in page.find(BOUNDARY).get_attribute("aria-label")
    first, negatives, positives, trail = page.series(BOUNDARY)
    assert len(negatives) + len(positives) == 300 and np.mean(negatives) < 0 < np.mean(positives) and trail == []
    learn(*clouds(2, [1, -1]))
    wait_for(boundary_is_the_models)
    assert page.series(BOUNDARY)[3] == first
    score = web.call("predict", "two", x={"a": 3, "b": -0.5})["scores"][0]
    for typed in ("a=3 b=-0.5", "3, -0.5", "[3, -0.5]"):
        ask(page, typed)
        assert page.texts(".verdict") == [f"It predicts 1, with a score of {score:+.2f}"]


def test_a_forests_boundary_is_a_closed_curve(web, page):
    x, y = ring(1, 4000, 2, noise=0)
    web.call("create", "ring", algorithm="forest")
    web.daemon.call("learn", model="ring", packed=dense(x, y))
    page.open(web.url, "ring")
    points = np.array([point for point in page.series(BOUNDARY)[0] if point[0] is not None])
    assert np.allclose(np.hypot(*points.T), 1.386**0.5, atol=0.2) and len(set(map(tuple, points > 0))) == 4


def test_a_model_of_numbers_shows_its_errors_and_intervals_and_takes_an_outcome(web, page):
    x, y = prices(1, 1500)
    web.call("create", "price", task="regress", algorithm="forest")
    web.call("learn", "price", examples=[{"x": dict(zip("abcd", row)), "y": target}
                                         for row, target in zip(x.tolist(), y.tolist())])
    history = web.call("history", "price")
    page.open(web.url, "price")
    page.wait_for_text("interval", ".settings")
    assert page.series(CURVES) == [[[point["examples"], point[name]] for point in history["curve"]]
                                   for name in ("rmse", "baseline_rmse")]
    inside, outside, _ = page.series("[aria-label='Predicted and actual'] canvas")
    assert sorted(inside + outside) == sorted([answer["value"], answer["actual"]] for answer in history["answers"])
    assert not page.texts(CONFUSION) and not page.texts(CLASSES) and "threshold" not in page.texts(DECISIONS)[0]
    ask(page, "a=1, b=0.5, c=2, d=-1")
    served = web.call("predict", "price", x={"a": 1, "b": 0.5, "c": 2, "d": -1})
    assert all(f"{served[field][0]:.4g}" in page.texts(TRIAL)[0] for field in ("values", "lower", "upper"))
    page.paste(f"{TRIAL} input", "612.5")
    page.type(Keys.ENTER)
    page.wait_for_text("Learned", TRIAL)
    assert web.call("history", "price")["answers"][-1]["actual"] == 612.5


def test_a_model_that_chooses_shows_whether_it_helps_and_tries_a_choice(web, page):
    helping, trying = "[aria-label='Is it helping?']", "[aria-label='Try a choice']"
    web.call("create", "bandit", task="choose")
    page.open(web.url, "bandit")
    page.wait_for_text("too thin", helping)
    web.call("learn", "bandit", examples=list(logged(tastes(1, 100))))
    play(web.daemon, tastes(2, 1200, good=0.9, bad=0.1))
    page.wait_for_text("On 1,200 choices", helping)
    for found in web.call("stats", "bandit")["estimates"].values():
        assert all(f"{found[name][end]:.4g}" in page.texts(helping)[0]
                   for name in ("earned", "uniform", "first_action") for end in ("mean", "lower", "upper"))
    assert not any(page.texts(panel) for panel in (TRIAL, CONFUSION, CLASSES, SHADOWS))
    assert page.series(CURVES)[0][-1] == [1300, web.call("stats", "bandit")["recent"]["mean_reward"]]
    page.paste(f"{trying} [aria-label=Context]", "segment=b")
    page.paste(f"{trying} input[aria-label=Actions]", f"a, b, {MARKUP}")
    page.type(Keys.ENTER)
    page.wait_for_text(MARKUP, trying)
    assert page.texts(f"{trying} .bars > div > :first-child")[0].startswith("b expects 0.")
    assert web.call("stats", "bandit")["keys"]["waiting"] == 0
    page.open(web.url)
    page.wait_for_text(f"reward {web.call('stats', 'bandit')['recent']['mean_reward']:.4g}", "table")


def test_alarms_come_and_go_one_by_one_mark_their_fields_and_offer_a_restore_point(web, page):
    def rows(*names):
        return [{"x": {name: 1 + k % 3 for name in names}} for k in range(200)]

    web.call("learn", examples=[{**row, "y": 1} for row in rows("kept", "age", MARKUP)])
    web.call("learn", examples=[{**row, "y": 1} for row in rows("kept", "age", MARKUP)])
    web.call("save", tag="sound")
    page.open(web.url)
    page.wait_for_text("1 model")
    web.call("predict", examples=rows("kept"))
    page.wait_for_text("2 alarms", "tbody")
    assert len(page.texts(".alarms li")) == 2 and any(MARKUP in text for text in page.texts(".alarms li"))
    web.call("predict", examples=rows("kept", "age") * 10)
    page.wait_for_text("1 alarm for default")
    page.find(".alarms a").click()
    page.wait_for_text("has gone missing from the requests to predict", "[aria-label=Alarms] li")
    assert [row[:3] for row in page.rows(f"{FIELDS} tbody")] == [
        [name, "number", "100.0%"] for name in (f"{MARKUP} missing", "kept", "age")]
    assert page.run("return document.querySelectorAll('main img, main b').length") == 0
    assert page.texts(".alarms button") == [], "a rollback would not mend the requests to predict"
    web.call("learn", examples=[{**row, "y": 1} for row in rows("kept", MARKUP)] * 10)
    page.press("Roll back", ".alarms")
    assert page.answer() == "Return default to sound, when it had learned 400 examples?"
    page.wait_for_text("default is back at sound")
    assert web.daemon.examples("default") == 400


def test_decisions_send_only_what_was_edited_and_show_in_answers_and_the_boundary(web, page):
    def apply(**typed):
        for name, text in typed.items():
            page.paste(f"#{name}", text)
        page.type(Keys.ENTER)

    def boundary_is_at(probability):
        points = [{"x": {"a": a, "b": b}} for a, b in page.series(BOUNDARY)[0] if a is not None]
        return points and np.allclose(web.call("predict", examples=points)["probabilities"], probability, atol=1e-3)

    x, y = clouds(1, [1, 1])
    web.call("create", algorithm="logistic")
    web.call("learn", examples=[{"x": {"a": a, "b": b}, "y": int(label)} for (a, b), label in zip(x, y)])
    page.open(web.url, "default")
    apply(threshold="0.99", min_precision="0.9")
    page.wait_for_text("give only one of them", DECISIONS)
    apply(min_precision="")
    wait_for(lambda: boundary_is_at(0.99))
    ask(page, "0.3, 0.3")
    assert page.texts(".verdict") == ["It predicts -1"] and bars(page, "Classes")[0][0] == "1"
    apply(min_precision="0.9")
    page.wait_for_text("min_precision is moving it", DECISIONS)
    apply(abstain_below="0.95")
    wait_for(lambda: "abstain_below" in web.call("stats"))
    assert web.call("stats")["min_precision"] == 0.9
    ask(page, "0.1, 0")
    assert page.texts(".verdict") == ["It abstains"]


def test_features_are_listed_by_class_and_classes_are_merged_after_a_confirmation(web, page):
    def walks():
        return page.run("return performance.getEntriesByType('resource').filter(({name}) => "
                        "name.endsWith('/features')).length")

    words = {"billing": "invoice", "bills": "refund", MARKUP: "crash", 7: "login"}
    web.call("create", "tickets", classes=list(words))
    web.call("learn", "tickets", examples=[{"text": text, "y": y} for y, text in words.items()] * 50)
    page.open(web.url, "tickets")
    page.wait_for_text(f"crash for {MARKUP}", LEARNED)
    web.call("learn", "tickets", text="login", y=7)
    page.wait_for_text("201", ".tiles .figure")
    page.choose(f"{LEARNED} select", "7")
    page.wait_for_text("After 201 examples", LEARNED)
    assert bars(page, "Features")[0][0] == "login" and walks() == 2
    page.choose(f"{CLASSES} select", "bills")
    page.press("Remove")
    page.answer(agrees=False)
    page.paste(f"{CLASSES} input", "billing")
    page.press("Rename")
    assert page.answer().startswith("Merge the class bills of tickets into billing?")
    wait_for(lambda: walks() == 3)
    assert web.call("stats", "tickets")["classes"] == ["billing", MARKUP, 7]
    page.press("Roll back to before-classes")
    page.answer()
    wait_for(lambda: web.call("stats", "tickets")["classes"] == list(words))


def test_a_shadow_is_started_compared_promoted_and_swapped_back(web, page):
    web.call("create", "live", algorithm="perceptron")
    page.open(web.url, "live")
    page.choose(f"{SHADOWS} select", "logistic")
    for name, words in (("default", "There is a model default already"), ("next", "has had no example")):
        page.paste(f"{SHADOWS} input", name)
        page.type(Keys.ENTER)
        page.wait_for_text(words, SHADOWS)
    web.daemon.call("learn", model="live", packed=dense(*clouds(1, [0.5, 0.5], 8000)))
    page.wait_for_text("next is better than live", SHADOWS)
    found = web.call("stats", "next")["comparison"]
    assert f"from {found['lower']:.4f} to {found['upper']:.4f}".replace("-", "−") in page.texts(SHADOWS)[0]
    page.press("Promote")
    page.answer()
    page.wait_for_text("logistic", ".badge")
    page.find(f"{SHADOWS} a").click()
    page.wait_for_text("shadow of live")
    ask(page, "[1, 2]")
    assert "Teach" not in page.texts(TRIAL)[0] and not page.texts(CLASSES) and not page.texts(f"{SHADOWS} form")
    page.press("Swap back")
    page.answer()
    page.wait_for_text("live has its earlier model again")
    assert web.call("stats", "live")["algorithm"] == "perceptron"


def contrast(*colours):
    """WCAG's ratio, of two colours as CSS gives them."""
    channels = np.array([re.findall(r"\d+", colour)[:3] for colour in colours], float) / 255
    linear = np.where(channels < 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
    light = linear @ [0.2126, 0.7152, 0.0722]
    return (light.max() + 0.05) / (light.min() + 0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_fits_a_phone_and_can_be_read_in_both_schemes(web, page, scheme):
    teach_mail(web, ["a_rather_long_name_of_a_class_" * 3, "x" * 100])
    web.call("create", "n" * 128)
    web.call("save", "mail", tag="t" * 60)
    page.set_screen(320, 640, scheme)
    for model in (None, "n" * 128, "mail"):
        page.open(web.url, model)
        page.wait_for_text("ngrams" if model else "3 models")
        if model == "mail":
            ask(page, "free prize")
        assert page.run("return document.documentElement.scrollWidth") <= 320
    card, *inks = page.run("return [getComputedStyle(document.querySelector('.card')).backgroundColor, ..."
                           "[...document.querySelectorAll('.card :is(p, dt, dd, h2, th)')]"
                           ".map((one) => getComputedStyle(one).color),"
                           "...[...document.querySelectorAll('a')].map((one) => getComputedStyle(one).color)]")
    assert (contrast(card, "rgb(0, 0, 0)") < 2) == (scheme == "dark") and all(contrast(card, ink) > 4.5 for ink in inks)
    ink = "return Chart.getChart(arguments[0]).data.datasets[0].borderColor"
    before = page.run(ink, page.find(CURVES))
    page.set_screen(320, 640, "light" if scheme == "dark" else "dark")
    wait_for(lambda: page.run(ink, page.find(CURVES)) != before)
    page.set_screen(320, 640, scheme)


def test_ten_thousand_models_are_paged_filtered_and_sorted(make_daemon, page):
    web = start_web(make_daemon, "--in-memory")
    for start in range(1, 10_000, 101):
        web.daemon.pipeline([{"op": "create", "model": f"shop-{k}"} for k in range(start, start + 101)])
    web.call("learn", "shop-7777", x=[1], y=1)
    page.open(web.url)
    page.wait_for_text("1 to 50 of 10,000 models")
    assert page.run("return document.querySelectorAll('*').length") < 1000
    page.tab_to("Next")
    page.type(Keys.ENTER)
    assert page.texts("tbody a")[:2] == ["shop-50", "shop-51"]
    page.find("thead th:nth-child(2) button").click()
    assert page.texts("tbody a")[0] == "shop-7777"
    web.call("learn", "shop-42", examples=[{"x": [1], "y": 1}] * 2)
    wait_for(lambda: page.texts("tbody a")[0] == "shop-42")
    page.find("input[type=search]").send_keys("P-999")
    page.wait_for_text("11 matching models")


def test_it_says_when_the_daemon_is_away_and_carries_on_when_it_is_back(web, page):
    teach_mail(web)
    page.open(web.url, "mail")
    page.find(CURVES)
    web.daemon.kill()
    page.wait_for_text("The daemon is away")
    page.find("textarea").send_keys("prize", Keys.ENTER)
    page.wait_for_text("The daemon did not answer")
    web.daemon.start().call("learn", model="mail", text="prize", y="spam")
    page.wait_for_text("41", ".tiles .figure")
    assert page.texts("#connection") == ["Live"] and not page.texts("#away")
    web.daemon.stop()
    web.daemon.start()
    page.wait_for_text("they begin again with the next examples")


@pytest.mark.parametrize("has_tokens", [True, False])
def test_it_works_behind_nginx_by_the_documented_recipe(make_daemon, page, tmp_path, has_tokens):
    tokens = write_tokens(tmp_path, {"owner": "admin", "shop": "admin:shop-*"})
    web = start_web(make_daemon, *["--allow", tmp_path / "allow"] * has_tokens).as_holder_of(tokens["owner"])
    web.call("create", "shop-eu")
    recipe = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/http.md").read_text(), re.S)[1]
    with nginx(tmp_path, recipe.replace("7418", str(web.port))) as address:
        page.open(f"{address}/perceptd")
        if has_tokens:
            page.wait_for_text("This daemon needs a token")
            page.type(tokens["shop"], Keys.ENTER)
        page.wait_for_text("1 model" if has_tokens else "2 models")
        page.find("a[href$=shop-eu]").click()
        web.call("learn", "shop-eu", examples=[{"x": {"a": 1}, "y": 1}] * 37)
        page.wait_for_text("37")
        page.find("[aria-label='The name of a new restore point']").send_keys("mine", Keys.ENTER)
        page.wait_for_text("Saved, at 37 examples")
        page.wait_for_text("mine", ".points")
        web.call("learn", "shop-eu", x={"a": 1}, y=1)
        page.type(Keys.ENTER)
        assert page.answer().startswith("Replace the restore point mine?")
        page.wait_for_text("Saved, at 38 examples")
        page.driver.get("about:blank")


def test_it_asks_for_a_token_when_one_is_needed(make_daemon, page, tmp_path):
    tokens = write_tokens(tmp_path, {"reader": "read", "writer": "write"})
    web = start_web(make_daemon, "--allow", tmp_path / "allow")
    page.open(web.url, "default")
    page.wait_for_text("This daemon needs a token")
    for token, words in (("wrong", "not in the daemon's allow list"), (tokens["writer"], 'needs the right "read"')):
        page.type(token, Keys.ENTER)
        page.wait_for_text(words)
    page.type(f" {tokens['reader']} ", Keys.ENTER)
    ask(page, "[1, 2]")
    page.tab_to("1")
    page.type(Keys.ENTER)
    page.wait_for_text('learn needs the right "write"')
    page.paste("#max_features", "5000")
    page.type(Keys.ENTER)
    page.wait_for_text('configure needs the right "admin"', DECISIONS)
    page.driver.refresh()
    page.wait_for_text("Live", "#connection")
    (tmp_path / "allow").write_text("")
    web.daemon.process.send_signal(signal.SIGHUP)
    page.wait_for_text("This daemon needs a token")
    assert not page.texts(".tiles")


def test_the_web_demo_streams_until_it_is_interrupted_and_cleans_up(page, tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("d"), f"127.0.0.1:{free_ports(1)}"
    with subprocess.Popen([ROOT / "docs/examples/demo.sh", "--web", address], stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "TMPDIR": str(folder)}) as demo:
        try:
            page.open(next(re.search(r"(http://\S+)/", line)[1] for line in demo.stdout if "http://" in line))
            wait_for(lambda: sum(row[2] != "0" for row in page.rows("tbody")) == 4)
            assert page.texts("tbody a") == ["average", "default", "forest", "pegasos", "perceptron"]
            page.find("a[href$=perceptron]").click()
            wait_for(lambda: page.series(BOUNDARY)[-1])
        finally:
            demo.terminate()
            demo.wait(PATIENCE_S)
    assert not list(folder.iterdir())
